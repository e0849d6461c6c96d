import { expect, test } from '@jest/globals'
import { manifestOf } from '../../../src/manifests/directives.js'
import type { AppliedObject } from '../../../src/watch/core/applied-object.js'
import {
  conditions,
  crashed,
  deployment,
  job,
  liveObject,
  type ObjectTree,
  podSpec,
  pullError,
  RUNNING_READY,
  RUNNING_UNREADY,
  SECRET_MISSING,
  statefulSet,
} from '../../health/fixtures.js'
import { resultOf, timeline } from '../simulation.js'

const ZERO = deployment([])

const ONE_AT_A_TIME = { spec: { parallelism: 1, template: {} } }
const NO_PARALLELISM = { spec: { parallelism: 0, template: {} } }

function daemonSetOn(nodes: number): ObjectTree {
  const status = { observedGeneration: 1, desiredNumberScheduled: nodes }
  return [liveObject('DaemonSet', { spec: { template: { spec: podSpec() } }, status })]
}

function database(replicas: number, ready: string): ObjectTree {
  return [liveObject('Database', { spec: { replicas }, status: conditions(`Ready=${ready}`) })]
}

test.each<[string, Record<number, ObjectTree>, string]>([
  ['that is applied with no replicas', { 0: ZERO }, 'Ready at 0'],
  ['that is still starting', { 0: deployment([RUNNING_UNREADY]), 3: ZERO }, 'Unverified at 3'],
  [
    'that is still settling',
    { 0: deployment([RUNNING_READY], { container: {} }), 3: deployment([], { container: {} }) },
    'Unverified at 3',
  ],
  [
    'that only has a transient error',
    { 0: deployment([pullError('503 Service Unavailable')]), 3: ZERO },
    'Unverified at 3',
  ],
  ['that has crashed', { 0: deployment([crashed(1)]), 3: ZERO }, 'CrashLoop at 3'],
  [
    'whose pods are seen to go first',
    { 0: deployment([SECRET_MISSING]), 2: deployment([], { replicas: 1 }), 3: ZERO },
    'ContainerConfigError at 3',
  ],
  [
    'whose fault has cleared',
    { 0: deployment([SECRET_MISSING]), 2: deployment([RUNNING_UNREADY]), 3: ZERO },
    'Unverified at 3',
  ],
  [
    'of a StatefulSet that is starting',
    { 0: statefulSet([RUNNING_UNREADY]), 3: statefulSet([]) },
    'Unverified at 3',
  ],
  [
    'of a StatefulSet that has crashed',
    { 0: statefulSet([crashed(1)]), 3: statefulSet([]) },
    'CrashLoop at 3',
  ],
  [
    'of a DaemonSet that loses its nodes',
    { 0: daemonSetOn(2), 3: daemonSetOn(0) },
    'Unverified at 3',
  ],
  ['of a DaemonSet that never had a node', { 0: daemonSetOn(0) }, 'Ready at 0'],
  [
    'of a Job, which is waited for until it has done its work',
    {
      0: job([RUNNING_UNREADY], ONE_AT_A_TIME),
      3: job([], NO_PARALLELISM),
      6: job([], { ...ONE_AT_A_TIME, status: conditions('Complete=True') }),
    },
    'Ready at 6',
  ],
  [
    'of a Job that cannot start',
    { 0: job([SECRET_MISSING], ONE_AT_A_TIME), 3: job([], NO_PARALLELISM) },
    'ContainerConfigError at 3',
  ],
  [
    'of a Job that has just completed',
    {
      0: job([RUNNING_UNREADY], ONE_AT_A_TIME),
      3: job([], { ...NO_PARALLELISM, status: conditions('Complete=True') }),
    },
    'Ready at 3',
  ],
  [
    'of a Job that has just failed',
    {
      0: job([RUNNING_UNREADY], ONE_AT_A_TIME),
      3: job([], { ...NO_PARALLELISM, status: conditions('Failed=True') }),
    },
    'JobFailed at 3',
  ],
  ['of a custom resource', { 0: database(2, 'False'), 3: database(0, 'True') }, 'Unverified at 3'],
])('scaling to zero, for a rollout %s', async (_, changes, expected) => {
  expect(await resultOf({ stateAt: timeline(changes) })).toBe(expected)
})

test.each<[string, Record<number, ObjectTree>, string]>([
  ['after it was ready stays ready', { 0: deployment([RUNNING_READY]), 3: ZERO }, 'Ready at 0'],
  [
    'and up again is verified after all',
    { 0: deployment([RUNNING_UNREADY]), 3: ZERO, 6: deployment([RUNNING_READY]) },
    'Ready at 6',
  ],
])('a workload that is scaled to zero %s', async (_, changes, expected) => {
  const neighbour = timeline({ 0: statefulSet([RUNNING_UNREADY]), 9: statefulSet([RUNNING_READY]) })
  expect(await resultOf([{ stateAt: timeline(changes) }, { stateAt: neighbour }])).toBe(
    `${expected}, Ready at 9`,
  )
})

test.each<[string, number | undefined, Partial<AppliedObject>, string]>([
  ['sets a count', 2, {}, 'Unverified'],
  ['omits the count', undefined, {}, 'Unverified'],
  ['asks for no replicas', 0, {}, 'Ready'],
  ['leaves the count to an autoscaler', undefined, { autoscaled: true }, 'Ready'],
  ['omits the count, in a deploy', undefined, { isWatchMode: false }, 'Ready'],
])('watching a workload at zero whose manifest %s', async (_, replicas, fields, expected) => {
  const [live] = ZERO
  const manifest = manifestOf({ ...live, spec: { replicas, template: { spec: podSpec() } } })
  const overrides = { manifest, autoscaled: false, isWatchMode: true, ...fields }
  expect(await resultOf({ stateAt: () => ZERO, before: live, overrides })).toBe(`${expected} at 0`)
})
