import { expect, test } from '@jest/globals'
import { withoutDuplicates } from '../../../src/manifests/duplicates.js'
import { deployment, objectHeader, workspace } from '../workspace.js'

const pod = 'apiVersion: v1\nkind: Pod\nmetadata:\n'
const secret = objectHeader('a', 'Secret', 'v1')

test.each([
  [`${pod}  name: a\n  labels:\n    sha: 553640e6`, 6, 'metadata.labels.sha is parsed as a number'],
  [`${pod}  name: a\n  annotations: {a.b/c: on}`, 5, 'annotations[a.b/c] is parsed as a boolean'],
  [`${pod}  name: a\n  labels: [a]`, 5, 'metadata.labels is a list, not a map'],
  [`${pod}  name: 123`, 4, 'metadata.name is parsed as a number'],
  [`${pod}  name: web-{{ env }}`, 4, 'template was not rendered'],
  [`${pod}  namespace: a`, 3, 'has no metadata.name'],
  ['metadata: {name: a}', 1, 'has no apiVersion or kind'],
  ['- a', 1, 'is a list, not a Kubernetes object'],
  [deployment('env:\n- name: A\n  value: 80'), 11, 'env[0].value is parsed as a number'],
  [deployment('args: [--port, 80]'), 9, 'args[1] is parsed as a number'],
  [deployment('image: web:${{ github.sha }}'), 9, 'template was not rendered'],
  [`${objectHeader('a', 'ConfigMap', 'v1')}data:\n  a: {b: c}`, 5, 'data.a is parsed as a map'],
  [`${secret}stringData:\n  pin: 1234`, 5, 'a value in stringData is parsed as a number'],
  [`${secret}data:\n  a: hunter2`, 5, 'a value in data is not base64'],
])('rejects %j', async (text, line, message) => {
  expect(await workspace(text).problems()).toMatchObject([
    {
      reason: 'InvalidManifest',
      at: `app.yaml:${line}`,
      message: expect.stringContaining(message),
    },
  ])
})

test('reads a key with no value as an empty string, as the API server does', async () => {
  const [object] = await workspace(`${secret}stringData:\n  a:\ndata:`).objects()
  expect(object).toMatchObject({ stringData: { a: '' }, data: null })
})

test('leaves the name empty for a generateName, and does not treat repeats as duplicates', async () => {
  const text = `${pod}  generateName: run-\n`
  expect(await workspace(`${text}---\n${text}`).names('app.yaml')).toEqual(['', ''])
})

test("rejects a Secret's invalid key without quoting it", async () => {
  const text = `${objectHeader('a', 'Secret', 'v1')}stringData:\n  PASSWORD=open-sesame:\n`
  const problems = await workspace(text).problems()
  expect(problems).toMatchObject([{ at: 'app.yaml:5' }])
  expect(JSON.stringify(problems)).not.toContain('sesame')
})

test('removes the fields that the cluster added to a saved object', async () => {
  const [object] = await workspace(`apiVersion: batch/v1
kind: Job
metadata:
  name: a
  uid: u
  resourceVersion: "1"
  generation: 1
  creationTimestamp: 2024-01-01T00:00:00Z
  managedFields: []
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: "{}"
    kubernetes.io/change-cause: kube-rollout acme/shop@9f2c1e
    stamp.kube-rollout/commit: 9f2c1e
spec:
  selector: {matchLabels: {controller-uid: u}}
  template: {metadata: {labels: {controller-uid: u, app: a}}}
status: {}`).objects()
  expect(object).toEqual({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'a' },
    spec: { template: { metadata: { labels: { app: 'a' } } } },
  })
})

test('rejects a duplicate object even in another API version, and reports both positions', async () => {
  const project = workspace({
    'a.yaml': objectHeader(),
    'b.yaml': `\n${objectHeader('a', 'Widget', 'example.com/v2')}`,
  })
  expect(await project.problems({ manifests: ['.'] })).toMatchObject([
    {
      message: 'the object is defined twice, with different contents',
      at: 'b.yaml:2',
      detail: 'first at a.yaml:1\nagain at b.yaml:2',
    },
  ])
})

test('identical duplicates are one object, unless they have only a generateName', async () => {
  const generated = 'apiVersion: v1\nkind: Pod\nmetadata: {generateName: run-}\n'
  const project = workspace({
    'a.yaml': `${objectHeader()}spec: {x: 1, z: 2}\n---\n${generated}`,
    'b.yaml': `spec: {z: 2, x: 1}\n${objectHeader('a, namespace: ""')}---\n${generated}`,
  })
  expect(await project.names('.')).toEqual(['a', '', ''])
})

test('finds a duplicate that appears only after namespaces are resolved', async () => {
  const manifests = await workspace(
    `${objectHeader()}spec: {}\n---\n${objectHeader('a, namespace: shop')}`,
  ).load()
  manifests[0].object.metadata.namespace = 'shop'
  expect(() => withoutDuplicates(manifests, '/')).toThrow('defined twice')
})
