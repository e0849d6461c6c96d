import { expect, test } from '@jest/globals'
import { Assessor } from '../../src/watch/assessor.js'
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
const [top, set, pod] = world

test.each<[string, World, boolean]>([
  ['nothing', [...world], true],
  ['what it does not own', [...world, live('Pod', { name: 'stray' })], true],
  ['the object', [{ ...top }, set, pod], false],
  ['a pod', [top, set, deployment([NOT_FOUND])[2]], false],
  ["a pod's presence", [top, set], false],
  ["a pod's events", [...world, event(pod, 'Unhealthy', '')], false],
])('when %s has changed', (_, later, remembered) => {
  const assessor = new Assessor({})
  const [first, second] = [world, later].map((each) =>
    assessor.assess({ live: each[0], around: around(each) }),
  )
  expect(first === second).toBe(remembered)
})
