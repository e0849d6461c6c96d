// `mode: rollback`, which deploys an earlier revision of a release.
import { expect } from '@jest/globals'
import {
  actionsOf,
  apiGet,
  app,
  configMap,
  configMaps,
  coreObject,
  deployment,
  job,
  jsonDocument,
  liveNames,
  NEVER_READY,
  QUICK_CANARY,
  readReleaseRecord,
  READY,
  RELEASE,
  RELEASE_WITH_PRUNE,
  scenario,
  statefulSet,
  type TestContext,
  virtualDeployment,
} from './support/index.js'

const ROLLBACK_MODE = { ...RELEASE, mode: 'rollback' }
const version = (v: number) => configMap({ v: String(v) })
const liveVersion = async (t: TestContext) =>
  Number((await apiGet(t, 'configmaps/settings')).data.v)

scenario('by default, a rollback skips revisions that were rolled back from', async (t) => {
  for (const v of [1, 2, 3]) await t.given(version(v), RELEASE)

  expect((await t.given(undefined, ROLLBACK_MODE)).outputs).toMatchObject({
    revision: '2',
    changed: 'true',
  })
  expect((await t.given(version(4), RELEASE)).outputs.revision).toBe('4')
  expect((await t.given(undefined, ROLLBACK_MODE)).outputs.revision).toBe('2')
  expect((await t.given(undefined, ROLLBACK_MODE)).outputs.revision).toBe('1')
  expect(await liveVersion(t)).toBe(1)

  const noEarlierRevision = await t.deploy(undefined, ROLLBACK_MODE)
  expect(noEarlierRevision.outputs).toMatchObject({
    'failure-reason': 'InvalidInput',
    revision: '1',
  })
  expect(noEarlierRevision.log).toContain(
    'Stored revisions: 1 (live), 2 (rolled back from), 3 (rolled back from)',
  )

  await t.given(undefined, { ...ROLLBACK_MODE, revision: '3' })
  expect(await liveVersion(t)).toBe(3)
})

scenario(
  'a rollback that failed without changes does not mark the revision as rolled back from',
  async (t) => {
    for (const v of [1, 2]) await t.given(version(v), RELEASE)
    const proxy = await t.faultProxy(({ isWrite, path }) =>
      isWrite && path.endsWith('/settings') ? { code: 403 } : undefined,
    )
    expect((await t.deploy(undefined, ROLLBACK_MODE, proxy)).outputs.phase).toBe('Failed')
    await t.given(version(3), RELEASE)

    expect((await t.given(undefined, ROLLBACK_MODE)).outputs.revision).toBe('2')
  },
)

scenario('a rollback runs no Jobs, and skips objects annotated with rollback: false', async (t) => {
  const excludedFromRollback = (name: string) =>
    jsonDocument({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name, annotations: { 'kube-rollout/rollback': 'false' } },
      data: { v: '2' },
    })
  const migration = job({ annotations: { 'kube-rollout/recreate': 'always' } })
  const atCommit = (digit: string) => ({ env: { GITHUB_SHA: digit.repeat(40) } })
  await t.given(
    version(1) + configMaps('rotated', 'dropped') + migration,
    RELEASE_WITH_PRUNE,
    atCommit('1'),
  )
  await t.given(
    version(2) +
      configMaps('added') +
      excludedFromRollback('rotated') +
      excludedFromRollback('database'),
    RELEASE_WITH_PRUNE,
  )

  const run = await t.given(undefined, { ...ROLLBACK_MODE, prune: 'true' }, atCommit('3'))

  expect(actionsOf(run)).toEqual({
    'ConfigMap/settings': 'Configured',
    'ConfigMap/rotated': 'None',
    'ConfigMap/dropped': 'Created',
    'Job/migrate': 'None',
    'ConfigMap/added': 'Pruned',
  })
  expect(await liveNames(t, 'configmaps')).toEqual(['database', 'dropped', 'rotated', 'settings'])
  expect(await t.get('job/migrate')).toBeUndefined()
  const { annotations } = (await apiGet(t, 'configmaps/settings')).metadata
  expect(annotations['stamp.kube-rollout/commit']).toBe('1'.repeat(40))
})

scenario(
  "a rollback keeps a skipped workload's config, and warns if the workload is missing",
  async (t) => {
    const annotations = { 'kube-rollout/rollback': 'false' }
    const database = (config: string, name = 'database') =>
      virtualDeployment({
        name,
        annotations,
        container: `${READY}\nenvFrom: [{configMapRef: {name: ${config}}}]`,
      })
    await t.given(configMaps('v1') + database('v1') + database('v1', 'gone'), RELEASE_WITH_PRUNE)
    await t.given(configMaps('v2') + database('v2'), RELEASE_WITH_PRUNE)

    const run = await t.given(undefined, { ...ROLLBACK_MODE, prune: 'true' })

    expect(await liveNames(t, 'configmaps')).toEqual(['v1', 'v2'])
    expect(run.report?.warnings).toMatchObject([{ object: { name: 'gone' } }])
  },
)

scenario('a rollback recovers from a cancelled deploy', async (t) => {
  await t.given(version(1) + virtualDeployment(), RELEASE)
  await t.given(version(2) + virtualDeployment(), RELEASE)
  const running = t.start(version(3) + deployment({ pod: 'nodeSelector: {a: b}' }), RELEASE)
  await t.until(async () => (await apiGet(t, 'pods')).items.length === 2)
  running.child.kill('SIGINT')
  expect((await running.done).outputs).toMatchObject({ phase: 'Cancelled', revision: '' })

  const run = await t.given(undefined, ROLLBACK_MODE)

  expect(run.outputs.revision).toBe('2')
  expect(await liveVersion(t)).toBe(2)
  expect((await t.get('deployment/web')).spec.template.spec.nodeSelector).toBeUndefined()
})

scenario('a rollback recovers a StatefulSet whose rollout timed out', async (t) => {
  await t.given(statefulSet(), RELEASE)
  const timedOut = await t.deploy(statefulSet({ container: NEVER_READY }), {
    ...RELEASE,
    'progress-deadline': '3s',
  })
  expect(timedOut.outputs).toMatchObject({ phase: 'TimedOut', revision: '' })
  await t.until(
    async () => (await apiGet(t, 'pods/web-0'))?.spec.containers[0].readinessProbe.tcpSocket,
  )

  const run = await t.deploy(undefined, { ...ROLLBACK_MODE, timeout: '60s' })

  expect(run.outputs).toMatchObject({ phase: 'Completed', revision: '1' })
})

scenario(
  'a deploy that was rolled back creates no revision and leaves the record settled',
  async (t) => {
    await t.given(virtualDeployment(), RELEASE)

    const run = await t.deploy(deployment({ image: 'lab.test/app:missing' }), RELEASE)

    expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
    const { revisions, unsettledBy } = await readReleaseRecord(t)
    expect([revisions.length, unsettledBy]).toEqual([1, undefined])
  },
)

scenario('a revision with a missing part is rejected before any write', async (t) => {
  for (const v of [1, 2]) await t.given(version(v), RELEASE)
  await t.kubectl(
    `delete secret kube-rollout.shop.${(await readReleaseRecord(t)).revisions[0]?.id}.0`,
  )

  const { outputs } = await t.deploy(undefined, ROLLBACK_MODE)

  expect(outputs['failure-message']).toContain('revision 1 is damaged')
  expect(await liveVersion(t)).toBe(2)
})

scenario('after a canary has timed out, a rollback restores what it had applied', async (t) => {
  const account = (version: string) => coreObject('ServiceAccount', 'runner', {}, { version })
  await t.given(account('1') + app(1), RELEASE)
  const neverStarts = deployment({ pod: 'schedulingGates: [{name: test}]' })

  const canary = await t.deploy(account('2') + neverStarts, {
    ...QUICK_CANARY,
    'progress-deadline': '2s',
  })
  expect(canary.outputs).toMatchObject({ phase: 'TimedOut', rollback: 'Succeeded', revision: '' })
  expect(canary.log).not.toContain('The rollout continues')

  await t.given(undefined, { ...RELEASE, mode: 'rollback' })
  expect((await t.get('serviceaccount/runner')).metadata.annotations.version).toBe('1')
})
