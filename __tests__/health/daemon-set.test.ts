import { describe, expect, test } from '@jest/globals'
import { assessBuiltIn } from '../../src/health/built-in.js'
import { healthContextOf, liveObject, pod, RUNNING_READY, type ObjectTree } from './fixtures.js'

function assessFirst(objects: ObjectTree) {
  return assessBuiltIn(objects[0], healthContextOf(objects))
}

describe('a DaemonSet', () => {
  const daemonSet = (desired: number, updated: number, available: number, spec = {}) =>
    liveObject('DaemonSet', {
      metadata: { annotations: { 'deprecated.daemonset.template.generation': '3' } },
      spec,
      status: {
        observedGeneration: 1,
        desiredNumberScheduled: desired,
        currentNumberScheduled: desired,
        updatedNumberScheduled: updated,
        numberAvailable: available,
      },
    })

  test.each([
    [2, 2, 2, 'RollingUpdate', 'Ready'],
    [0, 0, 0, 'RollingUpdate', 'Ready'],
    [2, 1, 2, 'RollingUpdate', 'Progressing'],
    [2, 2, 1, 'RollingUpdate', 'Progressing'],
    [2, 1, 2, 'OnDelete', 'Suspended'],
    [2, 2, 1, 'OnDelete', 'Progressing'],
  ])(
    'on %i nodes, %i updated and %i available, with %s',
    (desired, updated, available, type, state) => {
      expect(
        assessFirst([daemonSet(desired, updated, available, { updateStrategy: { type } })]).state,
      ).toBe(state)
    },
  )

  test('counts the pods of a revision that it was reverted to', () => {
    const owner = daemonSet(3, 2, 2)
    const pods = ['a', 'b', 'a'].map((hash, index) => {
      const labels = { 'controller-revision-hash': hash, 'pod-template-generation': `${index + 1}` }
      return pod(RUNNING_READY, { name: `web-${index}`, owner, metadata: { labels } })
    })
    expect(assessFirst([owner, ...pods]).pods).toEqual([pods[0], pods[2]])
  })
})
