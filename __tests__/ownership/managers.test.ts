import { expect, test } from '@jest/globals'
import { ourFields, supersededBy, withLiveVolatileFields } from '../../src/ownership/managers.js'
import type { ManagedFieldsEntry } from '../../src/model/object.js'
import { live, owned, owner } from '../deploy/changes.js'

const running = (image: string) => ({ spec: { containers: [{ image }] } })
const SPEC = {
  replicas: 1,
  every: '1h',
  tuning: {},
  certificate: '',
  args: ['a'],
  template: running('web:1'),
}
const OUR_PATHS = ['replicas', 'every', 'tuning', 'certificate', 'args'].map((key) => `spec.${key}`)
const OURS = owner('kube-rollout', OUR_PATHS)
const APPLIED = owned(live('Deployment', { spec: SPEC }), OURS)

const later = (manager: string, path: string, rest?: Partial<ManagedFieldsEntry>) =>
  owner(manager, [path], { time: '2030-01-01T00:00:09Z', ...rest })
const losing = (path: string) =>
  owner(
    'kube-rollout',
    OUR_PATHS.filter((each) => each !== path),
  )
const STATUS = later('operator', 'status.ready', { subresource: 'status' })

test.each<[string, object, ManagedFieldsEntry[], string | undefined]>([
  ['a status', {}, [OURS, STATUS], undefined],
  [
    'scaling',
    { replicas: 5 },
    [losing('spec.replicas'), later('kubectl', 'spec.replicas', { subresource: 'scale' })],
    undefined,
  ],
  [
    'scaling by an edit',
    { replicas: 5 },
    [losing('spec.replicas'), later('kubectl-edit', 'spec.replicas')],
    undefined,
  ],
  ['a label', {}, [OURS, later('kubectl-label', 'metadata.labels.a')], undefined],
  ["a controller's addition", { volume: 'a' }, [OURS, later('binder', 'spec.volume')], undefined],
  [
    'that, and scaling',
    { volume: 'a', replicas: 5 },
    [losing('spec.replicas'), later('binder', 'spec.volume')],
    undefined,
  ],
  [
    'filling in what we left empty',
    { tuning: { a: 1 }, certificate: 'x' },
    [OURS, later('injector', 'spec.tuning.a')],
    undefined,
  ],
  [
    "its operator's spelling",
    { every: '1h0m0s' },
    [losing('spec.every'), later('operator', 'spec.every'), STATUS],
    undefined,
  ],
  [
    "a stranger's value",
    { every: '2h' },
    [losing('spec.every'), later('argocd', 'spec.every'), STATUS],
    'argocd',
  ],
  [
    'an item more in our list',
    { args: ['a', 'b'] },
    [losing('spec.args'), later('argocd', 'spec.args')],
    'argocd',
  ],
  [
    "kubectl's addition",
    { paused: true },
    [OURS, later('kubectl-rollout', 'spec.paused')],
    'kubectl-rollout',
  ],
  [
    'another image',
    { template: running('web:2') },
    [OURS, later('operator', 'spec.template'), STATUS],
    'operator',
  ],
  ['a removal, which leaves no name', { every: undefined }, [losing('spec.every')], 'someone else'],
  [
    'another deploy',
    { every: '2h' },
    [{ ...OURS, time: '2030-01-01T00:00:09Z' }],
    'another deploy',
  ],
])('whose newer change is %s', (_, spec, managers, changer) => {
  const now = owned(live('Deployment', { spec: { ...SPEC, ...spec } }), ...managers)
  expect(supersededBy(APPLIED, now)).toBe(changer)
})

test('a ConfigMap has no volatile keys', () => {
  const [then, now] = ['1', '2'].map((replicas) =>
    owned(live('ConfigMap', { data: { replicas } }), owner('kube-rollout', ['data.replicas'])),
  )
  expect(supersededBy(then, now)).toBeDefined()
  expect(withLiveVolatileFields(then, then, now)).toEqual(then)
})

test('volatile fields that have moved are carried over, at any depth', () => {
  const state = (replicas: number, suspend: boolean, size: number) => ({
    suspend,
    pools: [{ replicas, size }],
  })
  expect(withLiveVolatileFields(state(1, true, 1), state(2, false, 2), state(7, false, 7))).toEqual(
    state(7, true, 1),
  )
})

test('our fields are those of our apply alone', () => {
  const patch = owner('kube-rollout', ['spec.restartedAt'], { operation: 'Update' })
  expect(ourFields(owned(APPLIED, patch, OURS))).toBe(OURS.fieldsV1)
})
