import { expect, test } from '@jest/globals'
import { withConfigDigests } from '../../../src/planner/config/digest.js'
import { digString } from '../../../src/model/json.js'
import type { KubeObject, LiveObject } from '../../../src/model/object.js'
import { changeOf } from '../../support/objects.js'

const DIGEST = ['spec', 'template', 'metadata', 'annotations', 'stamp.kube-rollout/config-digest']
const annotations = { 'kube-rollout/restart-on-config': 'true' }

function config(kind: string, data: object, namespace = 'shop'): KubeObject {
  return { apiVersion: 'v1', kind, metadata: { name: 'c', namespace }, data }
}

function web(pod: object): KubeObject {
  const metadata = { name: 'web', namespace: 'shop', annotations }
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { template: { spec: pod } } }
}

let salts = 0

/** Returns what a deploy would send to a cluster that holds `live`. Each call uses a different salt. */
function sent(objects: KubeObject[], live: KubeObject[] = []): KubeObject[] {
  const desiredObjects = objects.map((object) =>
    changeOf(object as LiveObject, {
      before: live.find(({ kind }) => kind === object.kind) as LiveObject,
    }),
  )
  const fraction = (salts++ % 16) / 16
  return withConfigDigests(desiredObjects, () => fraction).map(({ desired }) => desired)
}

const digestIn = ([workload]: KubeObject[]) => digString(workload, ...DIGEST)
const envFrom = { containers: [{ envFrom: [{ configMapRef: { name: 'c' } }] }] }
const oneKey = { env: [{ valueFrom: { secretKeyRef: { name: 'c', key: 'a' } } }] }
const items = [{ key: 'a', path: 'a' }]

test.each<[string, string, object, boolean]>([
  ['envFrom', 'ConfigMap', envFrom, true],
  ['a volume', 'Secret', { volumes: [{ secret: { secretName: 'c' } }] }, true],
  ['a key in an init container', 'Secret', { initContainers: [oneKey] }, false],
  ["a volume's items", 'ConfigMap', { volumes: [{ configMap: { name: 'c', items } }] }, false],
  [
    'a projected volume',
    'Secret',
    { volumes: [{ projected: { sources: [{ secret: { name: 'c', items } }] } }] },
    false,
  ],
])('with %s, only a key that the pods read changes the digest', (_, kind, pod, readsAll) => {
  const live = sent([web(pod), config(kind, { a: '1', b: '1' })])
  const rollsFor = (data: object) =>
    digestIn(sent([web(pod), config(kind, data)], live)) !== digestIn(live)

  expect(rollsFor({ b: '1', a: '1' })).toBe(false)
  expect(rollsFor({ a: '2', b: '1' })).toBe(true)
  expect(rollsFor({ a: '1', b: '2' })).toBe(readsAll)
})

test.each([
  ['in another namespace', config('ConfigMap', {}, 'elsewhere')],
  ['of another kind', config('Secret', {})],
  ['in another API group', { ...config('ConfigMap', {}), apiVersion: 'example.com/v1' }],
])('an object with the same name %s adds no digest', (_, sameName) => {
  expect(sent([web(envFrom), sameName])).toEqual([web(envFrom), sameName])
})

test('config that is not in the deploy keeps its live digest, as long as the pods use it', () => {
  const both = { ...envFrom, initContainers: [oneKey] }
  const settings = config('ConfigMap', { a: '1' })
  const live = sent([web(both), settings, config('Secret', { a: '1' })])

  expect(digestIn(live)).toMatch(/^ConfigMap\/c=[\da-f]{16} Secret\/c=[\da-f]{16}$/)
  expect(digestIn(sent([web(both), settings], live))).toBe(digestIn(live))
  expect(digestIn(sent([web(envFrom), settings], live))).not.toContain('Secret')
})

test("knowing a Secret's values is not enough to compute its digest", () => {
  const objects = [web({ containers: [oneKey] }), config('Secret', { a: '1' })]
  const [workload, secret] = sent(objects)
  const salt = secret?.metadata.annotations?.['stamp.kube-rollout/salt'] ?? ''

  expect(digestIn(sent(objects))).not.toBe(digString(workload, ...DIGEST))
  expect(salt).toHaveLength(32)
  expect(JSON.stringify(workload)).not.toContain(salt)
})

test("a custom resource's pod template gets the digest, and its bare pod spec does not", () => {
  const pod = { containers: [{ image: 'app', ...envFrom.containers[0] }] }
  const custom = (spec: object) => ({ ...web({}), apiVersion: 'example.com/v1', spec })
  const settings = config('ConfigMap', {})

  expect(digestIn(sent([custom({ template: { spec: pod } }), settings]))).toContain('ConfigMap/c=')
  expect(sent([custom({ podSpec: pod }), settings])[0]).toEqual(custom({ podSpec: pod }))
})

test('digests are the ones that earlier releases stored, so upgrading restarts no pod', () => {
  const pod = { ...envFrom, initContainers: [oneKey] }
  const secret = config('Secret', { a: 'MQ==' })
  const salted = {
    ...secret,
    metadata: { ...secret.metadata, annotations: { 'stamp.kube-rollout/salt': 'ab'.repeat(16) } },
  }
  expect(
    digestIn(sent([web(pod), config('ConfigMap', { b: '2', a: '1' }), secret], [salted])),
  ).toBe('ConfigMap/c=3b376d7343912159 Secret/c=71b22ee0a749750c')
})
