import { expect } from '@jest/globals'
import { actionsOf, configMaps, namesOf, PRUNING, read, recordOf, SHOP } from './releases.js'
import { virtual } from './releases.js'
import { configMap, job, NEVER_READY, object, scenario, statefulSet } from './support/index.js'
import { deployment, READY, type Stage } from './support/index.js'

const BACK = { ...SHOP, mode: 'rollback' }
const version = (v: number) => configMap({ v: String(v) })
const liveVersion = async (t: Stage) => Number((await read(t, 'configmaps/settings')).data.v)

scenario('a rollback never returns by itself to a revision that was left', async (t) => {
  for (const v of [1, 2, 3]) await t.given(version(v), SHOP)

  expect((await t.given(undefined, BACK)).outputs).toMatchObject({ revision: '2', changed: 'true' })
  expect((await t.given(version(4), SHOP)).outputs.revision).toBe('4')
  expect((await t.given(undefined, BACK)).outputs.revision).toBe('2')
  expect((await t.given(undefined, BACK)).outputs.revision).toBe('1')
  expect(await liveVersion(t)).toBe(1)

  const stuck = await t.deploy(undefined, BACK)
  expect(stuck.outputs).toMatchObject({ 'failure-reason': 'InvalidInput', revision: '1' })
  expect(stuck.log).toContain('It keeps 1 (live), 2 (rolled back from), 3 (rolled back from)')

  await t.given(undefined, { ...BACK, revision: '3' })
  expect(await liveVersion(t)).toBe(3)
})

scenario('a rollback that changed nothing has not left the live revision', async (t) => {
  for (const v of [1, 2]) await t.given(version(v), SHOP)
  const proxy = await t.faultProxy(({ isWrite, path }) =>
    isWrite && path.endsWith('/settings') ? { code: 403 } : undefined,
  )
  expect((await t.deploy(undefined, BACK, proxy)).outputs.phase).toBe('Failed')
  await t.given(version(3), SHOP)

  expect((await t.given(undefined, BACK)).outputs.revision).toBe('2')
})

scenario('a rollback runs no Job, and leaves what is marked to be left', async (t) => {
  const marked = (name: string) =>
    object({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name, annotations: { 'kube-rollout/rollback': 'false' } },
      data: { v: '2' },
    })
  const migration = job({ annotations: { 'kube-rollout/recreate': 'always' } })
  const env = (digit: string) => ({ env: { GITHUB_SHA: digit.repeat(40) } })
  await t.given(version(1) + configMaps('rotated', 'dropped') + migration, PRUNING, env('1'))
  await t.given(version(2) + configMaps('added') + marked('rotated') + marked('database'), PRUNING)

  const run = await t.given(undefined, { ...BACK, prune: 'true' }, env('3'))

  expect(actionsOf(run)).toEqual({
    'ConfigMap/settings': 'Configured',
    'ConfigMap/rotated': 'None',
    'ConfigMap/dropped': 'Created',
    'Job/migrate': 'None',
    'ConfigMap/added': 'Pruned',
  })
  expect(await namesOf(t, 'configmaps')).toEqual(['database', 'dropped', 'rotated', 'settings'])
  expect(await t.get('job/migrate')).toBeUndefined()
  const { annotations } = (await read(t, 'configmaps/settings')).metadata
  expect(annotations['stamp.kube-rollout/commit']).toBe('1'.repeat(40))
})

scenario('a rollback spares the config of a workload that it leaves, and misses one', async (t) => {
  const annotations = { 'kube-rollout/rollback': 'false' }
  const database = (config: string, name = 'database') =>
    virtual({
      name,
      annotations,
      container: `${READY}\nenvFrom: [{configMapRef: {name: ${config}}}]`,
    })
  await t.given(configMaps('v1') + database('v1') + database('v1', 'gone'), PRUNING)
  await t.given(configMaps('v2') + database('v2'), PRUNING)

  const run = await t.given(undefined, { ...BACK, prune: 'true' })

  expect(await namesOf(t, 'configmaps')).toEqual(['v1', 'v2'])
  expect(run.report?.warnings).toMatchObject([{ object: { name: 'gone' } }])
})

scenario('a rollback is the way out of a deploy that was cancelled', async (t) => {
  await t.given(version(1) + virtual(), SHOP)
  await t.given(version(2) + virtual(), SHOP)
  const running = t.start(version(3) + deployment({ pod: 'nodeSelector: {a: b}' }), SHOP)
  await t.until(async () => (await read(t, 'pods')).items.length === 2)
  running.child.kill('SIGINT')
  expect((await running.done).outputs).toMatchObject({ phase: 'Cancelled', revision: '' })

  const run = await t.given(undefined, BACK)

  expect(run.outputs.revision).toBe('2')
  expect(await liveVersion(t)).toBe(2)
  expect((await t.get('deployment/web')).spec.template.spec.nodeSelector).toBeUndefined()
})

scenario('a rollback is the way out for a StatefulSet that timed out', async (t) => {
  await t.given(statefulSet(), SHOP)
  const late = await t.deploy(statefulSet({ container: NEVER_READY }), {
    ...SHOP,
    'progress-deadline': '3s',
  })
  expect(late.outputs).toMatchObject({ phase: 'TimedOut', revision: '' })
  await t.until(
    async () => (await read(t, 'pods/web-0'))?.spec.containers[0].readinessProbe.tcpSocket,
  )

  const run = await t.deploy(undefined, { ...BACK, timeout: '60s' })

  expect(run.outputs).toMatchObject({ phase: 'Completed', revision: '1' })
})

scenario('a deploy that was undone is no revision, and unsettles nothing', async (t) => {
  await t.given(virtual(), SHOP)

  const run = await t.deploy(deployment({ image: 'lab.test/app:missing' }), SHOP)

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  const { revisions, unsettledBy } = await recordOf(t)
  expect([revisions.length, unsettledBy]).toEqual([1, undefined])
})

scenario('a revision that has lost a part is refused before any write', async (t) => {
  for (const v of [1, 2]) await t.given(version(v), SHOP)
  await t.kubectl(`delete secret kube-rollout.shop.${(await recordOf(t)).revisions[0]?.id}.0`)

  const { outputs } = await t.deploy(undefined, BACK)

  expect(outputs['failure-message']).toContain('revision 1 is damaged')
  expect(await liveVersion(t)).toBe(2)
})
