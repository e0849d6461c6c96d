// Upgrading from the first release. release/samples/released holds what that release's bundle left in
// the namespace `released-sample`, as `kubectl get -o json --show-managed-fields` printed it, after
// these deploys of release `shop`. The revisions' Secrets are compressed, because of their size.
//
//   1. app.yaml at version 1, and the ConfigMap `large`, which needs a second part
//   2. app.yaml at version 2, and the ConfigMap `legacy`, with `prune`
//   3. app.yaml as it is, without `prune`, so that `legacy` is still a member
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { brotliDecompressSync, gunzipSync, gzipSync } from 'node:zlib'
import { expect } from '@jest/globals'
import { callApi } from '../../lab/lab.mjs'
import { createNamespace, deleteNamespace } from '../../lab/namespace.mjs'
import type { LiveObject } from '../../src/model/object.js'
import type { ReleaseRecord } from '../../src/release/record.js'
import { actionsOf, RELEASE, scenario, type TestContext } from './support/index.js'

const NAMESPACE = 'released-sample'
const LARGE_VALUE = createHash('shake256', { outputLength: 30_000 })
  .update('large')
  .digest('base64')
  .repeat(25)

const readSample = (name: string) =>
  readFileSync(new URL(`../release/samples/released/${name}`, import.meta.url))
const recordTextOf = (secret: LiveObject) =>
  gunzipSync(Buffer.from((secret.data as { record: string }).record, 'base64')).toString()

/**
 * Puts the sample back into the cluster, with its field managers. The server assigns new UIDs, so
 * the references to them are the only thing that is rewritten.
 */
async function restoreSample(t: TestContext): Promise<void> {
  const saved: LiveObject[] = [
    readSample('objects.json'),
    brotliDecompressSync(readSample('parts.json.br')),
  ].flatMap((bytes) => JSON.parse(bytes.toString()))
  const newUids = new Map<string, string>()
  const withNewUids = (text: string) =>
    text.replace(/\b[\da-f]{8}-[\da-f-]{27}\b/g, (uid) => newUids.get(uid) ?? uid)
  const order = ({ type }: LiveObject) =>
    ['kube-rollout/release', 'kube-rollout/revision'].indexOf(String(type))

  for (const object of saved.toSorted((a, b) => order(a) - order(b))) {
    const { uid, name, managedFields } = object.metadata
    const body = JSON.parse(withNewUids(JSON.stringify(object)))
    Object.assign(body.metadata, { uid: undefined, resourceVersion: undefined })
    if (object.kind === 'Service') Object.assign(body.spec, { clusterIP: '', clusterIPs: [] })
    if (order(object) === 0) {
      body.data.record = gzipSync(withNewUids(recordTextOf(object))).toString('base64')
    }
    const api = object.apiVersion === 'v1' ? 'api' : 'apis'
    const path = `/${api}/${object.apiVersion}/namespaces/${NAMESPACE}/${object.kind.toLowerCase()}s`
    newUids.set(uid, (await callApi(t.lab, 'POST', path, body)).metadata.uid)
    // A create makes its sender the owner of every field.
    await callApi(t.lab, 'PATCH', `${path}/${name}`, { metadata: { managedFields } })
  }
}

scenario('what the first release stored is deployed over, pruned and rolled back', async (t) => {
  await createNamespace(t.lab, NAMESPACE)
  t.defer(() => deleteNamespace(t.lab, NAMESPACE))
  await restoreSample(t)
  const get = (target: string) => t.get(`${target} -n ${NAMESPACE}`)
  const readRecord = async (): Promise<ReleaseRecord> =>
    JSON.parse(recordTextOf(await get('secret/kube-rollout.shop')))
  const [record, web] = await Promise.all([readRecord(), get('deployment/web')])
  const inputs = { ...RELEASE, namespace: NAMESPACE }
  const manifest = readSample('app.yaml').toString()

  const same = await t.given(manifest, inputs)
  expect(same.outputs).toMatchObject({ status: 'Completed', changed: 'false', revision: '3' })
  expect((await get('deployment/web')).spec).toEqual(web.spec)
  expect((await get('replicasets')).items).toHaveLength(1)
  // Fields may be added, but nothing that the record held may change.
  expect(await readRecord()).toMatchObject({ ...record })

  const pruned = await t.given(manifest, { ...inputs, prune: 'true' })
  expect(actionsOf(pruned)).toMatchObject({ 'ConfigMap/legacy': 'Pruned' })

  const second = await t.given(undefined, { ...inputs, mode: 'rollback' })
  expect(second.outputs.revision).toBe('2')
  expect(second.log).toContain(`from commit ${'2'.repeat(40)}`)
  expect(actionsOf(second)).toMatchObject({ 'ConfigMap/legacy': 'Created' })

  const first = await t.given(undefined, { ...inputs, mode: 'rollback', prune: 'true' })
  expect(first.outputs.revision).toBe('1')
  expect(record.revisions[0].parts).toBe(2)
  expect(actionsOf(first)).toMatchObject({ 'ConfigMap/legacy': 'Pruned' })
  expect((await get('configmap/large')).data.value === LARGE_VALUE).toBe(true)
  expect((await get('deployment/web')).spec.template.spec.containers[0].image).toBe(
    'lab.test/app:1',
  )
})
