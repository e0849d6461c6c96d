import { expect, test } from '@jest/globals'
import { HealthCache } from '../../../src/watch/evaluator/health-cache.js'
import {
  healthContextOf,
  deployment,
  event,
  liveObject,
  IMAGE_NOT_FOUND,
  RUNNING_UNREADY,
  type ObjectTree,
} from '../../health/fixtures.js'

const world = deployment([RUNNING_UNREADY])
const [workload, replicaSet, pod] = world

test.each<[string, ObjectTree, boolean]>([
  ['nothing', [...world], true],
  ['an unrelated pod', [...world, liveObject('Pod', { name: 'stray' })], true],
  ['the object', [{ ...workload }, replicaSet, pod], false],
  ['a pod', [workload, replicaSet, deployment([IMAGE_NOT_FOUND])[2]], false],
  ['the set of pods', [workload, replicaSet], false],
  ["a pod's event list", [...world, event(pod, 'Unhealthy', '')], false],
])(
  'reuses an assessment only if its inputs are the same: %s has changed',
  (_, laterWorld, isReused) => {
    const cache = new HealthCache({})
    const [first, second] = [world, laterWorld].map((each) =>
      cache.assess({ live: each[0], context: healthContextOf(each) }),
    )
    expect(first === second).toBe(isReused)
  },
)
