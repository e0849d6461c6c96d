// Plays the timelines of the manual's worked examples on a fake clock. The manifests and the expected
// messages are read from the pages.

import { describe, expect, test } from '@jest/globals'
import { load } from 'js-yaml'
import { assessOffline } from '../../src/health/assess-offline.js'
import type { LiveObject } from '../../src/model/object.js'
import { formatTitle } from '../../src/report/note.js'
import { explainFailure } from '../../src/watch/messages/explain.js'
import { examplesIn, findExample } from '../e2e/support/doc-examples.js'
import {
  backingOff,
  conditions,
  deployment,
  liveObject,
  type ObjectTree,
  type PartialContainerStatus,
  restarted,
  RUNNING_READY,
  RUNNING_UNREADY,
} from '../health/fixtures.js'
import { createApplied, resultOf, type Rollout, simulate, timeline } from '../watch/simulation.js'

/** Returns when the rollout ended, and the start of its error as the closing lines show it. */
async function failureOf(rollout: Rollout): Promise<{ summary: string; error: string }> {
  const [{ summary, evaluation }] = await simulate([rollout])
  const applied = createApplied(rollout.stateAt(0)[0], rollout)
  const problem = explainFailure(applied, evaluation, evaluation.problem!)
  const lines = [formatTitle(problem), ...(problem.detail?.split('\n') ?? [])]
  return { summary, error: `${lines.join('\n  ')}\n` }
}

describe('docs/deadlines.md', () => {
  const PAGE = 'docs/deadlines.md'
  const manifest = load(findExample(PAGE, 'Examples')) as { spec: Record<string, unknown> }
  const { replicas, progressDeadlineSeconds } = manifest.spec
  const spec = { replicas, progressDeadlineSeconds }
  const rolloutOf = (changes: Record<number, PartialContainerStatus[]>): Rollout => ({
    stateAt: (second) => deployment(timeline(changes)(second), { spec }),
  })
  const withReadyPods = (count: number): PartialContainerStatus[] =>
    [0, 1, 2].map((index) => (index < count ? RUNNING_READY : RUNNING_UNREADY))

  test('a slow rollout', async () => {
    const rollout = rolloutOf({
      0: withReadyPods(0),
      90: withReadyPods(1),
      180: withReadyPods(2),
      270: withReadyPods(3),
    })
    expect(await resultOf(rollout)).toBe('Ready at 270')
  })

  test('a stuck rollout', async () => {
    const rollout = rolloutOf({
      0: withReadyPods(0),
      90: withReadyPods(1),
      150: withReadyPods(0),
      160: withReadyPods(1),
    })
    expect(await failureOf(rollout)).toEqual({
      summary: 'ProgressDeadlineExceeded at 210',
      error: findExample(PAGE, 'A stuck rollout'),
    })
  })

  test('a crash loop', async () => {
    const inEveryPod = (status: PartialContainerStatus) => [status, status, status]
    const rollout = rolloutOf({
      0: inEveryPod(RUNNING_UNREADY),
      2: inEveryPod(restarted(1)),
      4: inEveryPod(backingOff(2)),
      14: inEveryPod(restarted(2)),
      16: inEveryPod(backingOff(3)),
    })
    expect(await failureOf(rollout)).toEqual({
      summary: 'CrashLoop at 32',
      error: findExample(PAGE, 'A crash loop'),
    })
  })
})

describe('docs/custom-resources.md', () => {
  const PAGE = 'docs/custom-resources.md'
  const statusOf = (observedGeneration: number, condition: string): object => ({
    observedGeneration,
    ...conditions(condition),
  })
  const database = (generation: number, status: object): ObjectTree => [
    liveObject('Database', { name: 'orders', metadata: { generation }, status }),
  ]
  const rolloutEndingWith = (status: object): Rollout => {
    const statusAt = timeline({
      0: statusOf(1, 'Ready=True'),
      3: statusOf(2, 'Ready=False/Resizing'),
      40: status,
    })
    return { before: database(1, statusAt(0))[0], stateAt: (at) => database(2, statusAt(at)) }
  }

  test('an update that succeeds', async () => {
    expect(await resultOf(rolloutEndingWith(statusOf(2, 'Ready=True')))).toBe('Ready at 40')
  })

  test('an update that fails', async () => {
    const [saved, error] = examplesIn(PAGE).filter(
      (each) => each.heading === 'An update that fails',
    )
    const { status } = load(saved.text) as { status: object }

    expect(await failureOf(rolloutEndingWith(status))).toEqual({
      summary: 'ResourceFailed at 70',
      error: error.text,
    })
  })

  describe('your own rules', () => {
    const cache = load(findExample(PAGE, 'Your own rules')) as LiveObject

    test.each([
      [undefined, 'Progressing'],
      [{ warmShards: 7 }, 'Progressing'],
      [{ warmShards: 8 }, 'Ready'],
      [{ warmShards: 8, corruptShards: 1 }, 'Failed'],
    ])('the status %j is %s', (status, state) => {
      expect(assessOffline([{ ...cache, status }])).toMatchObject([{ state }])
    })
  })
})
