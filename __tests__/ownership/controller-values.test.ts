import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { withAtomicStamp } from '../../src/apply/stamps.js'
import type { KubeObject } from '../../src/model/object.js'
import {
  findControllerValues,
  withControllerValues,
} from '../../src/ownership/controller-values.js'
import { roleOf } from '../../src/ownership/roles.js'
import { liveObject, managerEntry, withManagers } from '../support/objects.js'

const FIELD = { 'f:spec': { 'f:shared': {} } }
const NO_STAMP = Symbol('no stamp')
const CONFLICT = 'conflict'

const widget = (shared: unknown) =>
  liveObject('Widget', { spec: shared === undefined ? {} : { shared } })
const sharedOf = ({ spec }: KubeObject) => (spec as { shared?: unknown }).shared

/** The object after we have applied `applied`, and `manager` has then changed it to `live`. */
function liveAfter(applied: unknown, live: unknown, manager = 'injector') {
  const stamped =
    applied === NO_STAMP ? widget(live) : withAtomicStamp(widget(live), widget(applied), FIELD)
  return withManagers(stamped as ReturnType<typeof widget>, managerEntry(manager, ['spec.shared']))
}

test.each<[string, unknown, unknown, unknown, unknown, string?]>([
  ['an added key', { a: 1 }, { a: 1, x: 1 }, { a: 1 }, { a: 1, x: 1 }],
  [
    'an added key, if the manifest changes',
    { a: 1, b: 1 },
    { a: 1, b: 1, x: 1 },
    { a: 2 },
    { a: 2, x: 1 },
  ],
  ['an added key, if the manifest drops the field', { a: 1 }, { a: 1, x: 1 }, undefined, { x: 1 }],
  [
    'an added key that the manifest now sets',
    { a: 1 },
    { a: 1, x: 1 },
    { a: 1, x: 2 },
    { a: 1, x: 2 },
  ],
  [
    'an added list in a map',
    { m: { a: 1 } },
    { m: { a: 1 }, l: [1] },
    { m: { b: 1 } },
    { m: { b: 1 }, l: [1] },
  ],
  ['an item added in front', ['a'], ['x', 'a'], ['b', 'c'], ['x', 'b', 'c']],
  ['an added item that the manifest now has', ['a'], ['a', 'x'], ['x'], ['x']],
  ['a changed item', ['a'], ['x'], ['a'], ['a'], CONFLICT],
  ['a changed key', { a: 1 }, { a: 2, x: 1 }, { a: 1 }, { a: 1, x: 1 }, CONFLICT],
  ['a removed key', { a: 1, b: 1 }, { a: 1 }, { a: 1, b: 1 }, { a: 1, b: 1 }, CONFLICT],
  [
    'an extra key of unknown origin',
    NO_STAMP,
    { a: 1, x: 1 },
    { a: 1, b: 1 },
    { a: 1, b: 1, x: 1 },
    'uncertain',
  ],
  [
    'an addition inside an item',
    [{ paths: [{ p: 1 }] }],
    [{ paths: [{ p: 2 }, { p: 1 }] }],
    [{ paths: [{ p: 1 }] }],
    undefined,
    'uncertain',
  ],
  ['a value in place of an empty string', NO_STAMP, 'filled', '', undefined],
  ['a value in place of an encoded newline', NO_STAMP, 'filled', 'Cg==', undefined],
  ['a value in place of an empty list', NO_STAMP, ['x'], [], undefined],
  ['a value in place of false', NO_STAMP, true, false, false, CONFLICT],
  ['a value in place of zero', NO_STAMP, 1, 0, 0, CONFLICT],
])('what is sent after a controller has written %s', (_, ...row) => {
  const [applied, live, manifest, sent, remark] = row
  const values = findControllerValues(widget(manifest), liveAfter(applied, live))

  const [value] = values
  const actualRemark =
    !value || value.isConflict ? CONFLICT : value.isUncertain ? 'uncertain' : undefined
  expect([sharedOf(withControllerValues(widget(manifest), values)), actualRemark]).toEqual([
    sent,
    remark,
  ])
})

test.each(['kubectl-edit', 'kubectl', 'helm'])('what %s has added is not kept', (manager) => {
  expect(
    findControllerValues(widget({ a: 1 }), liveAfter({ a: 1 }, { a: 1, x: 1 }, manager)),
  ).toEqual([])
})

test("a controller's keys outlive any series of manifests, and no manifest's keys outlive it", () => {
  const keys = (...names: string[]) =>
    fc.dictionary(fc.constantFrom(...names), fc.integer({ min: 1, max: 2 }), {
      minKeys: 1,
      noNullPrototype: true,
    })
  const manifests = fc.array(keys('a', 'b', 'c'), { minLength: 2, maxLength: 5 })
  fc.assert(
    fc.property(manifests, keys('x', 'y'), ([first, ...later], added) => {
      let live = liveAfter(first, { ...first, ...added })
      for (const manifest of later) {
        const values = findControllerValues(widget(manifest), live)
        const body = withControllerValues(widget(manifest), values)
        expect(sharedOf(body)).toEqual({ ...manifest, ...added })
        const stored = withAtomicStamp(body, body, FIELD, values) as typeof live
        live = withManagers(stored, managerEntry('kube-rollout', ['spec.shared']))
      }
    }),
    { seed: 1 },
  )
})

const MANIFEST = liveObject('Widget', { spec: { a: 1, b: 1, c: 1, replicas: 1, bundle: '' } })
const ALL = ['spec.a', 'spec.b', 'spec.c', 'spec.replicas', 'spec.bundle']

test.each<[string, string[], string[] | undefined, string]>([
  ['most of the manifest', ALL, undefined, 'deploy-tool'],
  ['most of the manifest, together with us', ALL, ALL, 'deploy-tool'],
  [
    'most of the manifest, and a finalizer',
    [...ALL, 'metadata.finalizers'],
    undefined,
    'controller',
  ],
  [
    'most of the manifest, having taken it from us',
    ALL,
    ['metadata.annotations.stamp'],
    'controller',
  ],
  ['one value', ['spec.a'], ALL.slice(1), 'controller'],
  [
    'one value, the count and a placeholder',
    ['spec.a', 'spec.replicas', 'spec.bundle'],
    undefined,
    'controller',
  ],
  ['nothing of the manifest', ['spec.other'], ALL, 'controller'],
])('the role of a manager that owns %s', (_, paths, ourPaths, role) => {
  const entry = managerEntry('unknown', paths)
  const live = withManagers(
    MANIFEST,
    entry,
    ...(ourPaths ? [managerEntry('kube-rollout', ourPaths)] : []),
  )
  expect(roleOf(entry, live, MANIFEST)).toBe(role)
})
