import { expect, test } from '@jest/globals'
import { findExternalWriter } from '../../src/ownership/external-writer.js'
import { ourFields } from '../../src/ownership/field-managers.js'
import { withLiveVolatileFields } from '../../src/ownership/volatile-fields.js'
import type { ManagedFieldsEntry } from '../../src/model/object.js'
import { liveObject, managerEntry, withManagers } from '../support/objects.js'

const podTemplate = (image: string) => ({ spec: { containers: [{ name: 'app', image }] } })
const SPEC = {
  replicas: 1,
  every: '1h',
  tuning: {},
  certificate: '',
  args: ['a'],
  debug: false,
  tolerations: [{ key: 'gpu' }],
  template: podTemplate('web:1'),
}
const OUR_PATHS = [
  'replicas',
  'every',
  'tuning',
  'certificate',
  'args',
  'debug',
  'tolerations',
].map((key) => `spec.${key}`)
const OUR_ENTRY = managerEntry('kube-rollout', OUR_PATHS)
const APPLIED = withManagers(liveObject('Deployment', { spec: SPEC }), OUR_ENTRY)

/** A managedFields entry for a write that happened after our apply. */
const laterWrite = (manager: string, path: string, rest?: Partial<ManagedFieldsEntry>) =>
  managerEntry(manager, [path], { time: '2030-01-01T00:00:09Z', ...rest })
/** Our managedFields entry after it has lost ownership of `path`. */
const ourEntryWithout = (path: string) =>
  managerEntry(
    'kube-rollout',
    OUR_PATHS.filter((each) => each !== path),
  )
const STATUS_WRITE = laterWrite('operator', 'status.ready', { subresource: 'status' })

test.each<[string, object, ManagedFieldsEntry[], string | undefined]>([
  ['a status update', {}, [OUR_ENTRY, STATUS_WRITE], undefined],
  [
    'scaling',
    { replicas: 5 },
    [
      ourEntryWithout('spec.replicas'),
      laterWrite('kubectl', 'spec.replicas', { subresource: 'scale' }),
    ],
    undefined,
  ],
  [
    'scaling with kubectl edit',
    { replicas: 5 },
    [ourEntryWithout('spec.replicas'), laterWrite('kubectl-edit', 'spec.replicas')],
    undefined,
  ],
  ['a new label', {}, [OUR_ENTRY, laterWrite('kubectl-label', 'metadata.labels.a')], undefined],
  [
    'a field added by a controller',
    { volume: 'a' },
    [OUR_ENTRY, laterWrite('binder', 'spec.volume')],
    undefined,
  ],
  [
    'a field added by a controller, plus scaling',
    { volume: 'a', replicas: 5 },
    [ourEntryWithout('spec.replicas'), laterWrite('binder', 'spec.volume')],
    undefined,
  ],
  [
    'a write to fields that we left empty',
    { tuning: { a: 1 }, certificate: 'x' },
    [OUR_ENTRY, laterWrite('injector', 'spec.tuning.a')],
    undefined,
  ],
  [
    'a value normalized by the operator',
    { every: '1h0m0s' },
    [ourEntryWithout('spec.every'), laterWrite('operator', 'spec.every'), STATUS_WRITE],
    undefined,
  ],
  [
    'a value changed by the operator',
    { every: '2h' },
    [ourEntryWithout('spec.every'), laterWrite('operator', 'spec.every'), STATUS_WRITE],
    'operator',
  ],
  [
    'a value removed by the operator',
    { every: undefined },
    [ourEntryWithout('spec.every'), laterWrite('operator', 'metadata.finalizers')],
    'operator',
  ],
  [
    'a value changed by a controller that has a finalizer',
    { every: '2h' },
    [ourEntryWithout('spec.every'), laterWrite('syncer', 'metadata.finalizers')],
    'syncer',
  ],
  [
    'a false that the operator drops',
    { debug: undefined },
    [ourEntryWithout('spec.debug'), laterWrite('operator', 'metadata.finalizers')],
    undefined,
  ],
  [
    'a false that someone else removes',
    { debug: undefined },
    [ourEntryWithout('spec.debug'), laterWrite('argocd', 'metadata.labels.a')],
    'argocd',
  ],
  [
    "a controller's addition to an atomic list",
    { tolerations: [{ key: 'spot' }, { key: 'gpu' }] },
    [ourEntryWithout('spec.tolerations'), laterWrite('scheduler', 'spec.tolerations')],
    undefined,
  ],
  [
    "a controller's replacement of an item in an atomic list",
    { tolerations: [{ key: 'spot' }] },
    [ourEntryWithout('spec.tolerations'), laterWrite('scheduler', 'spec.tolerations')],
    'scheduler',
  ],
  [
    "a person's addition to an atomic list",
    { tolerations: [{ key: 'spot' }, { key: 'gpu' }] },
    [ourEntryWithout('spec.tolerations'), laterWrite('kubectl-edit', 'spec.tolerations')],
    'kubectl-edit',
  ],
  [
    'a value changed by another field manager',
    { every: '2h' },
    [ourEntryWithout('spec.every'), laterWrite('argocd', 'spec.every'), STATUS_WRITE],
    'argocd',
  ],
  [
    'an added argument',
    { args: ['a', 'b'] },
    [ourEntryWithout('spec.args'), laterWrite('argocd', 'spec.args')],
    'argocd',
  ],
  [
    'a field added by kubectl',
    { paused: true },
    [OUR_ENTRY, laterWrite('kubectl-rollout', 'spec.paused')],
    'kubectl-rollout',
  ],
  [
    'an image changed by the operator',
    { template: podTemplate('web:2') },
    [OUR_ENTRY, laterWrite('operator', 'spec.template'), STATUS_WRITE],
    'operator',
  ],
  [
    'a field removal, which records no field manager',
    { every: undefined },
    [ourEntryWithout('spec.every')],
    'someone else',
  ],
  [
    'another deploy',
    { every: '2h' },
    [{ ...OUR_ENTRY, time: '2030-01-01T00:00:09Z' }],
    'another deploy',
  ],
])(
  'decides whether %s supersedes our apply, and names the writer',
  (_, spec, managers, expectedWriter) => {
    const current = withManagers(
      liveObject('Deployment', { spec: { ...SPEC, ...spec } }),
      ...managers,
    )
    expect(findExternalWriter(APPLIED, current)).toBe(expectedWriter)
  },
)

test("a ConfigMap's data keys are never treated as volatile fields", () => {
  const [applied, current] = ['1', '2'].map((replicas) =>
    withManagers(
      liveObject('ConfigMap', { data: { replicas } }),
      managerEntry('kube-rollout', ['data.replicas']),
    ),
  )
  expect(findExternalWriter(applied, current)).toBeDefined()
  expect(withLiveVolatileFields(applied, applied, current)).toEqual(applied)
})

test('volatile fields that have changed keep their live values, at any depth', () => {
  const state = (replicas: number, suspend: boolean, size: number) => ({
    suspend,
    pools: [{ replicas, size }],
  })
  expect(withLiveVolatileFields(state(1, true, 1), state(2, false, 2), state(7, false, 7))).toEqual(
    state(7, true, 1),
  )
})

test('ourFields returns the fields of our apply, and not those of our patch', () => {
  const patch = managerEntry('kube-rollout', ['spec.restartedAt'], { operation: 'Update' })
  expect(ourFields(withManagers(APPLIED, patch, OUR_ENTRY))).toBe(OUR_ENTRY.fieldsV1)
})
