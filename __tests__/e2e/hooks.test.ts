import { expect } from '@jest/globals'
import {
  actionsOf,
  app,
  configMap,
  configMaps,
  hookJob,
  hookObject,
  hooksRun,
  job,
  liveData,
  liveSpec,
  shell,
  liveImage,
  liveNames,
  MISSING_IMAGE,
  pvc,
  hookAnnotations,
  readReleaseRecord,
  RELEASE_WITH_PRUNE,
  resultsOf,
  scenario,
  UNSCHEDULABLE,
  warningsOf,
} from './support/index.js'

const password = (value: string) =>
  hookObject('Secret/db', 'pre-install', { stringData: { value } })
const FIRST_PASSWORD = { value: btoa('first-password') }

scenario('without a release, an install is told from its retry and from an upgrade', async (t) => {
  const chart = (value: string, version: number, options = {}) =>
    password(value) + app(version, options) + hookJob(t, 'seed', 'post-install')

  const stuck = await t.deploy(chart('first-password', 1, UNSCHEDULABLE), {
    'progress-deadline': '2s',
  })
  expect(stuck.outputs.phase).toBe('TimedOut')
  expect(stuck.outputs['failure-message']).toMatch(
    /post-install hook Job \S+\/seed is waiting for it/,
  )
  expect(hooksRun(t)).toEqual([])

  await t.given(chart('second-password', 1))
  expect(hooksRun(t)).toEqual(['seed'])

  const upgrade = await t.given(chart('third-password', 2))
  expect(actionsOf(upgrade)).toEqual({ 'Deployment/web': 'Configured' })
  expect(await liveData(t, 'secret/db')).toEqual(FIRST_PASSWORD)
  await t.given(chart('third-password', 2), { mode: 'watch' })
})

scenario('a failed pre-upgrade hook changes no member, and its policy deletes it', async (t) => {
  const chart = (version: number) =>
    configMap({ version: `${version}` }) +
    app(version) +
    hookObject('ConfigMap/script', 'pre-upgrade', {}, 'hook-succeeded') +
    hookJob(t, 'migrate', 'pre-upgrade', {
      policy: 'hook-failed',
      script: 'echo no such table; exit 3',
    })
  await t.given(chart(1))

  const plan = await t.given(chart(2), { mode: 'plan' })
  expect(plan.stdout).toMatch(/migrate: would be created, as a pre-upgrade hook/)

  const run = await t.deploy(chart(2))
  expect(run.outputs).toMatchObject({ 'failure-reason': 'JobFailed', rollback: 'None' })
  expect(run.stdout).toContain('no such table')
  expect(run.stdout).not.toContain('Left in place')
  expect(await liveData(t)).toEqual({ version: '1' })
  expect(await liveImage(t)).toBe('lab.test/app:1')
  expect(await t.get('job/migrate')).toBeUndefined()
  expect(await liveNames(t, 'configmaps')).toEqual(['settings'])
})

scenario('hooks run at each event, are not pruned, and never take data with them', async (t) => {
  const events = 'pre-install,post-install'
  const hooks =
    hookJob(t, 'twice', events) +
    hookObject('ConfigMap/temporary', events, {}, 'hook-succeeded') +
    hookObject('ConfigMap/lasting', 'pre-install') +
    hookObject('ConfigMap/settings', 'pre-install', { data: { as: 'hook' } }, 'hook-succeeded') +
    pvc(hookAnnotations('pre-install', 'hook-succeeded'))

  const run = await t.given(hooks + configMap({ as: 'member' }), RELEASE_WITH_PRUNE)
  expect(hooksRun(t)).toEqual(['twice', 'twice'])
  expect(resultsOf(run)).toMatchObject({
    'Job/twice': 'Created Ready',
    'ConfigMap/settings': 'Created Ready',
  })
  expect(run.stdout).toMatch(/data: not deleted, despite hook-succeeded/)
  expect((await readReleaseRecord(t)).members).toMatchObject([{ name: 'settings' }])

  await t.given(configMap({ as: 'member' }), RELEASE_WITH_PRUNE)
  expect(await liveNames(t, 'configmaps')).toEqual(['lasting', 'settings'])
  expect(await liveData(t)).toEqual({ as: 'member' })
  expect(await t.get('pvc/data')).toBeDefined()
})

scenario('a hook that an earlier version recorded as a member is not pruned', async (t) => {
  await t.given(configMaps('current', 'old', 'settings'), RELEASE_WITH_PRUNE)
  await t.kubectl('annotate configmap old helm.sh/hook=pre-install')

  await t.given(
    configMaps('settings') + hookObject('ConfigMap/current', 'pre-install'),
    RELEASE_WITH_PRUNE,
  )

  expect(await liveNames(t, 'configmaps')).toEqual(['current', 'old', 'settings'])
  expect((await readReleaseRecord(t)).members).toMatchObject([{ name: 'settings' }])
})

scenario('a rollback runs the hooks of the revision that it goes back to', async (t) => {
  const chart = (version: number, options = {}) =>
    app(version, { container: 'envFrom: [{configMapRef: {name: settings}}]', ...options }) +
    hookObject('ConfigMap/settings', 'pre-install,pre-upgrade', {
      data: { version: `${version}` },
    }) +
    hookObject('ConfigMap/after', 'post-rollback', { data: { version: `${version}` } }) +
    hookJob(t, 'undo', 'pre-rollback', { logs: `undo-${version}` })
  await t.given(chart(1), RELEASE_WITH_PRUNE)
  await t.given(chart(2), RELEASE_WITH_PRUNE)

  const failed = await t.deploy(chart(3, { ...MISSING_IMAGE, pod: '' }), RELEASE_WITH_PRUNE)
  expect(failed.outputs).toMatchObject({ rollback: 'Succeeded', revision: '2' })
  expect(hooksRun(t)).toEqual(['undo-2'])
  expect(await liveData(t, 'configmap/after')).toEqual({ version: '2' })
  expect(await liveData(t)).toEqual({ version: '2' })

  await t.given(undefined, { mode: 'rollback', ...RELEASE_WITH_PRUNE })
  expect(hooksRun(t)).toEqual(['undo-2', 'undo-1'])
  expect(await liveData(t, 'configmap/after')).toEqual({ version: '1' })
  expect(await liveData(t)).toEqual({ version: '1' })
  expect(await liveImage(t)).toBe('lab.test/app:1')
})

scenario('a failed pre-rollback hook does not keep the failed version live', async (t) => {
  const undo = hookJob(t, 'undo', 'pre-rollback', { script: 'false' })
  await t.given(app(1) + undo, RELEASE_WITH_PRUNE)

  const run = await t.deploy(app(2, { ...MISSING_IMAGE, pod: '' }) + undo, RELEASE_WITH_PRUNE)

  expect(run.outputs).toMatchObject({ 'failure-reason': 'ImagePullFailed', rollback: 'Failed' })
  expect(run.stdout).toContain('its pre-rollback hooks did not succeed')
  expect(await liveImage(t)).toBe('lab.test/app:1')
})

scenario('without permission to delete a hook, the deploy still completes', async (t) => {
  const verbs = ['get', 'list', 'watch', 'create', 'patch']
  const kubeconfig = await t.kubeconfigFor([{ apiGroups: [''], resources: ['configmaps'], verbs }])
  const hook = hookObject('ConfigMap/script', 'pre-install', {}, 'hook-succeeded')

  const run = await t.given(hook + configMap({}), {}, { kubeconfig })

  expect(warningsOf(run)).toEqual(['it could not be deleted, as its hook-succeeded policy asks'])
})

scenario('a hook that Helm created is replaced without a field conflict', async (t) => {
  const hook = (data: object) => hookObject('ConfigMap/script', 'pre-upgrade', { data })
  await t.apply(hook({ a: '1', b: '1' }), '--server-side', '--field-manager=helm')
  await t.given(configMap({}))

  const run = await t.given(configMap({}) + hook({ a: '2' }))

  expect(await liveData(t, 'configmap/script')).toEqual({ a: '2' })
  expect(warningsOf(run)).toEqual(['removes data.b, added by helm'])
})

scenario('a member is applied as its file has it, even if a pre-hook has changed it', async (t) => {
  const { container, pod } = t.gated(shell('until test -e /gate/open; do sleep 0.2; done'))
  const hook = job({ annotations: hookAnnotations('pre-upgrade'), container, pod })
  await t.given(app(1, { spec: 'replicas: 1' }) + hook)

  const running = t.start(app(1, { spec: 'replicas: 1' }) + hook)
  await t.until(() => t.get('job/migrate'))
  await t.kubectl('scale deployment/web --replicas 0')
  t.openGate()

  expect((await running.done).outputs.phase).toBe('Completed')
  expect((await liveSpec(t)).replicas).toBe(1)
})

scenario('a canary runs each hook once: before its candidate, and after promotion', async (t) => {
  const chart = (version: number) =>
    app(version) + hookJob(t, 'before', 'pre-upgrade') + hookJob(t, 'after', 'post-upgrade')
  const canary = { ...RELEASE_WITH_PRUNE, strategy: 'canary', steps: '50%', hold: '0s' }
  await t.given(chart(1), canary)

  const run = await t.given(chart(2), canary)

  expect(hooksRun(t)).toEqual(['before', 'after'])
  expect(run.stdout).toMatch(
    /before: complete[^]*Step 1 of 1[^]*\/web: 1 of 1 ready[^]*after: created/,
  )

  await t.given(chart(3), { ...canary, promote: 'manual' })
  expect(hooksRun(t).slice(2)).toEqual(['before'])
  await t.given(undefined, { mode: 'promote', ...RELEASE_WITH_PRUNE })
  expect(hooksRun(t).slice(2)).toEqual(['before', 'after'])
})
