import { describe, expect, test } from '@jest/globals'
import { restartsAfter } from '../../src/health/core/restart-policy.js'
import { assessPod } from '../../src/health/kinds/pod.js'
import type { Container } from '../../src/model/kinds.js'
import { resultOf } from '../watch/simulation.js'
import {
  crashed,
  deployment,
  formatFindings,
  healthContextOf,
  type ObjectTree,
  pod,
  RUNNING_READY,
  timestampAt,
} from './fixtures.js'

const NEVER = { restartPolicy: 'Never' }
const neverUnless = (operator: string, ...values: number[]) => ({
  ...NEVER,
  restartPolicyRules: [{ action: 'Restart', exitCodes: { operator, values } }],
})

test.each<[string, 'containers' | 'initContainers', object, number[]]>([
  ['Always', 'containers', {}, [0, 1, 42]],
  ['OnFailure', 'containers', {}, [1, 42]],
  ['Never', 'containers', {}, []],
  ['Always', 'containers', NEVER, []],
  ['Never', 'containers', { restartPolicy: 'OnFailure' }, [1, 42]],
  ['Never', 'containers', { restartPolicy: 'Always' }, [0, 1, 42]],
  ['Never', 'containers', neverUnless('In', 42), [42]],
  ['Always', 'containers', neverUnless('NotIn', 0, 42), [1]],
  ['Always', 'initContainers', {}, [1, 42]],
  ['Always', 'initContainers', NEVER, []],
  ['Never', 'initContainers', { restartPolicy: 'Always' }, [0, 1, 42]],
])(
  'with the pod policy %s, one of the %s with %j restarts after %j',
  (restartPolicy, list, fields, expected) => {
    const container: Container = { name: 'app', ...fields }
    const spec = { restartPolicy, containers: [], [list]: [container] }
    expect([0, 1, 42].filter((code) => restartsAfter({ spec }, container, code))).toEqual(expected)
  },
)

describe('a bare Pod', () => {
  const POD_FAILED = 'permanent: the pod failed'
  const CRASH = 'crash: container app crashes'

  test.each<[string, object, object, string]>([
    ['Never', neverUnless('In', 42), { exitCode: 42 }, CRASH],
    ['Never', neverUnless('In', 42), { exitCode: 1 }, POD_FAILED],
    ['Never', { restartPolicy: 'OnFailure' }, { exitCode: 1 }, CRASH],
    ['Never', {}, { exitCode: 137, reason: 'RestartingAllContainers' }, CRASH],
    ['OnFailure', NEVER, { exitCode: 1 }, POD_FAILED],
    ['Always', NEVER, { exitCode: 1 }, POD_FAILED],
  ])(
    'with the policy %s and a container with %j that ends with %j',
    (restartPolicy, container, termination, expected) => {
      const subject = pod(crashed(1, termination), { spec: { restartPolicy }, container })
      expect(formatFindings(assessPod(subject, healthContextOf([])).findings)).toEqual([expected])
    },
  )

  test("is complete if its containers' own policies let it succeed", () => {
    const subject = pod(crashed(1, { exitCode: 0 }), {
      container: NEVER,
      status: { phase: 'Succeeded' },
    })
    expect(assessPod(subject, healthContextOf([])).state).toBe('Ready')
  })
})

describe('a Deployment whose container is not restarted', () => {
  /** A new pod fails every 5 s. `firstAt` is the second at which the first one was created. */
  function withFailedPods(count: number, tree: ObjectTree, firstAt = 0): ObjectTree {
    const failed = Array.from({ length: count }, (_, index) =>
      pod(crashed(1), {
        name: `failed-${index}`,
        owner: tree[1],
        container: NEVER,
        metadata: { creationTimestamp: timestampAt(firstAt + index * 5) },
        status: { phase: 'Failed' },
      }),
    )
    return [...tree, ...failed]
  }
  const noPods = deployment([], { replicas: 1, container: NEVER })

  test.each([0, 1])(
    'fails after the grace period if it exits with %d and its pod stays',
    async (exitCode) => {
      const tree = deployment([crashed(1, { exitCode })], { container: NEVER })
      expect(await resultOf({ stateAt: () => tree })).toBe('CrashLoop at 30')
    },
  )

  test('fails if its pods keep ending and being replaced', async () => {
    const stateAt = (second: number) => withFailedPods(1 + Math.floor(second / 5), noPods)
    expect(await resultOf({ stateAt })).toBe('CrashLoop at 30')
  })

  test('is ready if the replacement of a failed pod works', async () => {
    const stateAt = (second: number) =>
      withFailedPods(1, second < 60 ? noPods : deployment([RUNNING_READY]))
    expect(await resultOf({ stateAt })).toBe('Ready at 65')
  })

  test('is not failed by pods that ended before the deploy', async () => {
    const tree = withFailedPods(5, noPods, -100)
    expect(await resultOf({ stateAt: () => tree })).toBe('ProgressDeadlineExceeded at 600')
  })
})
