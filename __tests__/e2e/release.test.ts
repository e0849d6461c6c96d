// The release record and its revisions, including interrupted runs and runs without the lock.
import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { expect } from '@jest/globals'
import {
  apiGet,
  configMap,
  configMaps,
  FORBIDDEN,
  isLockRequest,
  jsonDocument,
  liveNames,
  LOCK_NAME,
  pauseWrite,
  type ProxiedRequest,
  readReleaseRecord,
  RELEASE,
  RELEASE_WITH_PRUNE,
  scenario,
  type TestContext,
} from './support/index.js'

const isRecordRequest = ({ path }: ProxiedRequest) => path.endsWith('/secrets/kube-rollout.shop')
const isWriteBesidesLock = (request: ProxiedRequest) => request.isWrite && !isLockRequest(request)
const version = (v: number) => configMap({ v: String(v) })

/** Asserts that the only Secrets are the release record and the revision parts that it lists. */
async function expectNoOrphans(t: TestContext) {
  const partNames = (await readReleaseRecord(t)).revisions.flatMap(({ id, parts }) =>
    Array.from({ length: parts }, (_, index) => `kube-rollout.shop.${id}.${index}`),
  )
  expect(await liveNames(t, 'secrets')).toEqual(['kube-rollout.shop', ...partNames].sort())
}

scenario('each deploy with changes creates a revision, and the last five are kept', async (t) => {
  for (const v of [1, 2, 3, 4, 5, 6]) {
    expect((await t.given(version(v), RELEASE)).outputs.revision).toBe(String(v))
  }
  expect((await readReleaseRecord(t)).revisions.map(({ number }) => number)).toEqual([
    2, 3, 4, 5, 6,
  ])
  await expectNoOrphans(t)

  const { kubeconfig, requests } = await t.faultProxy()
  const again = await t.given(version(6), RELEASE_WITH_PRUNE, { kubeconfig })
  expect(again.outputs).toMatchObject({ revision: '6', changed: 'false' })
  expect(requests.filter(isWriteBesidesLock)).toEqual([])

  const rejected = await t.deploy(configMap({ 'not a key': '' }), RELEASE)
  expect(rejected.outputs).toMatchObject({ 'failure-reason': 'InvalidManifest', revision: '6' })
})

scenario('a release stored in format 1 can be rolled back', async (t) => {
  const file = new URL('../release/samples/release-v1.json', import.meta.url)
  t.defer(() => t.kubectl('delete -n default configmap/sample secret/sample --ignore-not-found'))
  await t.apply(readFileSync(file, 'utf8'))

  const run = await t.given(undefined, { ...RELEASE, mode: 'rollback' })

  expect(run.outputs.revision).toBe('1')
  expect((await t.get('configmap/sample -n default')).data).toEqual({ colour: 'blue' })
})

scenario(
  'a revision too large for one Secret is stored in parts, and restored intact',
  async (t) => {
    const values = [1, 2, 3].map(() => randomBytes(500_000).toString('base64'))
    await t.given(values.map((value, index) => configMap({ value }, `c${index}`)).join(''), RELEASE)
    await t.given(configMaps('small'), RELEASE_WITH_PRUNE)
    expect((await readReleaseRecord(t)).revisions.map(({ parts }) => parts)).toEqual([3, 1])

    await t.given(undefined, { ...RELEASE, mode: 'rollback' })

    const restored = await Promise.all(values.map((_, index) => apiGet(t, `configmaps/c${index}`)))
    expect(restored.map(({ data }, index) => data.value === values[index])).toEqual([
      true,
      true,
      true,
    ])
  },
)

scenario('deploying the live revision again stores it again if it has lost a part', async (t) => {
  await t.given(version(1), RELEASE)
  const [lost] = (await readReleaseRecord(t)).revisions
  await t.kubectl(`delete secret/kube-rollout.shop.${lost.id}.0`)

  const run = await t.given(version(1), RELEASE)

  expect(run.outputs).toMatchObject({ status: 'Completed', revision: '1', changed: 'false' })
  expect(run.log).toContain('Revision 1 was stored again')
  expect((await readReleaseRecord(t)).revisions).toEqual([{ ...lost, id: expect.any(String) }])
  await expectNoOrphans(t)
  await t.given(version(2), RELEASE)
  await t.given(undefined, { ...RELEASE, mode: 'rollback' })
  expect((await t.get('configmap/settings')).data).toEqual({ v: '1' })
})

scenario(
  'a record that is damaged or has a newer format is rejected before any write',
  async (t) => {
    const { kubeconfig, requests } = await t.faultProxy()
    for (const [bytes, expectedText] of [
      [gzipSync('{"version":2}'), 'has format 2, which is newer'],
      [Buffer.from('junk'), 'is damaged'],
    ] as const) {
      const [metadata, data] = [{ name: 'kube-rollout.shop' }, { record: bytes.toString('base64') }]
      await t.apply(jsonDocument({ apiVersion: 'v1', kind: 'Secret', metadata, data }))

      const { outputs } = await t.deploy(version(1), RELEASE_WITH_PRUNE, { kubeconfig })

      expect(outputs['failure-reason']).toBe('InvalidInput')
      expect(outputs['failure-message']).toContain(
        `${t.namespace}/kube-rollout.shop ${expectedText}`,
      )
    }
    expect(requests.filter(isWriteBesidesLock)).toEqual([])
  },
)

scenario('the lock of a killed run expires, and the next run cleans up after it', async (t) => {
  await t.given(configMaps('kept'), RELEASE)
  const proxy = await pauseWrite(t, isRecordRequest, 2)
  const killed = t.start(configMaps('kept', 'made'), RELEASE, proxy)
  await proxy.paused()
  killed.child.kill('SIGKILL')
  expect((await killed.done).outputs.phase).toBe('InProgress')
  expect(await liveNames(t, 'configmaps')).toEqual(['kept', 'made'])
  expect(await liveNames(t, 'secrets')).toHaveLength(4)
  expect(await liveNames(t, 'secrets')).toContain(LOCK_NAME)

  const next = await t.given(configMaps('kept', 'next'), RELEASE_WITH_PRUNE)

  expect(next.outputs).toMatchObject({ status: 'Completed', revision: '2' })
  expect(await liveNames(t, 'configmaps')).toEqual(['kept', 'next'])
  await expectNoOrphans(t)
})

scenario(
  'a run that is overtaken by a run without the lock records its revision, but prunes nothing',
  async (t) => {
    await t.given(configMaps('old'), RELEASE)
    const proxy = await pauseWrite(t, isRecordRequest, 2)
    const slow = t.start(configMaps('slow'), RELEASE_WITH_PRUNE, proxy)
    await proxy.paused()
    const withoutLock = await t.faultProxy((request) =>
      isLockRequest(request) ? FORBIDDEN : undefined,
    )
    await t.given(configMaps('old', 'fast'), RELEASE, withoutLock)
    proxy.resume()
    const { outputs, log } = await slow.done

    expect(outputs).toMatchObject({ phase: 'Completed', revision: '3' })
    expect(log).toContain('another run of this release wrote at the same time')
    expect(await liveNames(t, 'configmaps')).toEqual(['fast', 'old', 'slow'])
    await expectNoOrphans(t)
    await t.given(undefined, { ...RELEASE_WITH_PRUNE, mode: 'rollback', revision: '3' })
    expect(await liveNames(t, 'configmaps')).toEqual(['slow'])
  },
)

scenario('concurrent runs lose no members and no revisions from the record', async (t) => {
  const names = ['a', 'b', 'c', 'd']
  const runs = names.map((name) => {
    t.write(`${name}.yaml`, configMaps(name))
    return t.given(undefined, { ...RELEASE, manifests: `${name}.yaml` })
  })
  await Promise.all(runs)

  const { members, revisions, unsettledBy } = await readReleaseRecord(t)
  expect(members.map(({ name }) => name).sort()).toEqual(names)
  expect(revisions.map(({ number }) => number)).toEqual([1, 2, 3, 4])
  expect(unsettledBy).toBeUndefined()
  await expectNoOrphans(t)
})

scenario('a write of the record takes effect once, even if its response is lost', async (t) => {
  const seen = new Set<string>()
  const { kubeconfig } = await t.faultProxy(({ isWrite, path, body }) => {
    if (!isWrite || !path.includes('/secrets') || seen.has(body)) return undefined
    seen.add(body)
    return 'lose-reply'
  })
  await t.given(configMaps('a'), RELEASE_WITH_PRUNE, { kubeconfig })

  const run = await t.given(configMaps('b'), RELEASE_WITH_PRUNE, { kubeconfig })

  expect(run.outputs.revision).toBe('2')
  expect(await readReleaseRecord(t)).toMatchObject({
    members: [{ name: 'b' }],
    revisions: [{}, {}],
  })
  expect(await liveNames(t, 'configmaps')).toEqual(['b'])
  await expectNoOrphans(t)
})

scenario(
  'an unwritable record stops the deploy, or is reported if the deploy is already live',
  async (t) => {
    const verbs = ['get', 'create', 'patch', 'delete']
    const config = { apiGroups: [''], resources: ['configmaps'], verbs }
    const secrets = { ...config, resources: ['secrets'] }
    const readOnly = await t.kubeconfigFor([config, { ...secrets, verbs: ['get'] }])
    const rejected = await t.deploy(version(1), RELEASE, { kubeconfig: readOnly })
    expect(rejected.outputs['failure-reason']).toBe('Forbidden')
    expect(await liveNames(t, 'configmaps')).toEqual([])

    const sufficient = await t.kubeconfigFor([config, secrets])
    expect((await t.deploy(version(1), RELEASE, { kubeconfig: sufficient })).outputs.status).toBe(
      'Completed',
    )

    const withoutCreate = await t.kubeconfigFor([config, { ...secrets, verbs: ['get', 'patch'] }])
    const { outputs } = await t.deploy(version(2), RELEASE, { kubeconfig: withoutCreate })
    expect(outputs).toMatchObject({ 'failure-reason': 'Forbidden', rollback: 'None', revision: '' })
    expect(outputs['failure-message']).toContain(
      'the deploy is live, but the release record could not be updated',
    )
  },
)

scenario("the record's namespace must exist, or be created by the same deploy", async (t) => {
  const namespace = `${t.namespace}-home`
  t.defer(() => t.kubectl(`delete namespace/${namespace} --ignore-not-found --wait=false`))
  const metadata = { name: 'settings', namespace: t.namespace }
  const manifest = jsonDocument({ apiVersion: 'v1', kind: 'ConfigMap', metadata })

  const { outputs } = await t.deploy(manifest, { ...RELEASE_WITH_PRUNE, namespace })
  expect(outputs['failure-message']).toContain(
    'where the release record is to be stored, does not exist',
  )
  expect(await liveNames(t, 'configmaps')).toEqual([])

  const run = await t.given(manifest, {
    ...RELEASE_WITH_PRUNE,
    namespace,
    'create-namespace': 'true',
  })
  expect(run.outputs.revision).toBe('1')
})
