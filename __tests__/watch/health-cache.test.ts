import { expect, test } from '@jest/globals'
import { HealthCache } from '../../src/watch/health-cache.js'
import {
  around,
  deployment,
  event,
  live,
  NOT_FOUND,
  STARTING,
  type World,
} from '../health/cluster.js'

const world = deployment([STARTING])
const [workload, replicaSet, pod] = world

test.each<[string, World, boolean]>([
  ['nothing', [...world], true],
  ['an unrelated pod', [...world, live('Pod', { name: 'stray' })], true],
  ['the object', [{ ...workload }, replicaSet, pod], false],
  ['a pod', [workload, replicaSet, deployment([NOT_FOUND])[2]], false],
  ['the set of pods', [workload, replicaSet], false],
  ["a pod's event list", [...world, event(pod, 'Unhealthy', '')], false],
])(
  'reuses an assessment only if its inputs are the same: %s has changed',
  (_, laterWorld, isReused) => {
    const cache = new HealthCache({})
    const [first, second] = [world, laterWorld].map((each) =>
      cache.assess({ live: each[0], context: around(each) }),
    )
    expect(first === second).toBe(isReused)
  },
)
