// `take-over: helm`, against releases that the real Helm has installed.
import { expect } from '@jest/globals'
import {
  actionsOf,
  app,
  configMaps,
  coreObject,
  deployment,
  errorsOf,
  failingDeploy,
  hookObject,
  liveImage,
  liveNames,
  readReleaseRecord,
  RELEASE,
  RELEASE_WITH_PRUNE,
  runTool,
  scenario,
  secret,
  service,
  type TestContext,
  UNSCHEDULABLE,
  warningsOf,
} from './support/index.js'

const TAKE_OVER = { ...RELEASE_WITH_PRUNE, 'take-over': 'helm' }
const CHART = { chart: 'chart' }
/** Helm 3 always writes as Helm 4 does with the second flag. */
const APPLY_METHODS = ['--server-side=true', '--server-side=false']

function writeChart(t: TestContext, templates: string): void {
  t.write('chart/Chart.yaml', 'apiVersion: v2\nname: shop\nversion: 1.0.0\n')
  t.write('chart/templates/all.yaml', templates)
}

function helm(t: TestContext, command: string): Promise<string> {
  const args = [...command.split(' '), '-n', t.namespace, '--kubeconfig', t.lab.kubeconfig]
  return runTool('helm', args, { cwd: t.workspace })
}

/** Installs or upgrades the release, and waits until its Deployment is ready. */
async function helmDeploy(t: TestContext, templates: string, flags = ''): Promise<void> {
  writeChart(t, templates)
  await helm(t, `upgrade --install shop chart ${flags}`.trim())
  await t.kubectl('rollout status deployment/web --timeout=60s')
}

async function managersOf(t: TestContext, target: string): Promise<string[]> {
  const { metadata } = await t.get(target)
  return metadata.managedFields.map(({ manager }: { manager: string }) => manager)
}

for (const method of APPLY_METHODS) {
  scenario(`a release is taken over, rolled back and returned to Helm (${method})`, async (t) => {
    const hooks = hookObject('ConfigMap/hook', 'pre-install,pre-rollback')
    const same = app(1) + service() + secret({ password: 'correct-horse' }) + hooks
    const kept = coreObject('ConfigMap', 'kept', {}, { 'helm.sh/resource-policy': 'keep' })
    await helmDeploy(t, same + configMaps('old') + kept, method)
    writeChart(t, same)

    const plan = await t.given(undefined, { ...CHART, ...TAKE_OVER, mode: 'plan' })
    expect(plan.log).toContain("Helm's revision 1 is kept as revision 1")
    expect(await liveNames(t, 'secrets')).toEqual(['keys', 'sh.helm.release.v1.shop.v1'])

    const run = await t.given(undefined, { ...CHART, ...TAKE_OVER })
    expect(run.log).toContain('This is an upgrade, so these hooks do not run')
    expect(actionsOf(run)).toEqual({
      'Deployment/web': 'Unchanged',
      'Service/web': 'Unchanged',
      'Secret/keys': 'Unchanged',
      'ConfigMap/old': 'Pruned',
    })
    expect(actionsOf(plan)).toEqual(actionsOf(run))
    expect([run.outputs.revision, warningsOf(run)]).toEqual(['2', []])
    expect((await t.get('replicasets')).items).toHaveLength(1)
    expect(await managersOf(t, 'deployment/web')).not.toContain('helm')
    expect(await managersOf(t, 'configmap/kept')).not.toContain('helm')
    await expect(helm(t, 'uninstall shop')).rejects.toThrow('not found')

    const next = await t.given(same.replace('app:1', 'app:2'), RELEASE_WITH_PRUNE)
    expect([actionsOf(next)['Service/web'], warningsOf(next)]).toEqual(['Unchanged', []])
    const rollback = await t.given(undefined, { ...RELEASE, mode: 'rollback', revision: '1' })
    expect(rollback.log).toContain('Running pre-rollback hooks')
    expect(await liveImage(t)).toBe('lab.test/app:1')
    expect(await liveNames(t, 'configmaps')).toEqual(['hook', 'kept', 'old'])

    // The way back that docs/migrating.md describes.
    await t.kubectl(/kubectl (label secret .*--overwrite)/.exec(run.log)?.[1] ?? '')
    await helmDeploy(t, same + configMaps('old'), '--take-ownership --server-side=false')
    await t.kubectl('delete secret -l kube-rollout/release=shop')
    await helmDeploy(t, app(4))
    expect(await liveImage(t)).toBe('lab.test/app:4')
  })

  scenario(`Helm can upgrade after a takeover that failed (${method})`, async (t) => {
    await helmDeploy(t, app(1), method)

    const run = await failingDeploy(t, app(2) + service(), undefined, { ...TAKE_OVER, prune: '' })
    expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })

    await helmDeploy(t, app(3) + service({ ports: [{ port: 80, targetPort: 81 }] }))
    const retry = await t.given(app(4), TAKE_OVER)
    expect(retry.log).toContain("Helm's revision 2 is kept as revision 2")
    expect(actionsOf(retry)).toEqual({ 'Deployment/web': 'Configured', 'Service/web': 'Pruned' })
  })
}

scenario('a takeover that timed out can be rolled back, and stays with Helm', async (t) => {
  await helmDeploy(t, app(1))
  const run = await t.deploy(app(2, UNSCHEDULABLE), { ...TAKE_OVER, 'progress-deadline': '1s' })
  expect(run.outputs.phase).toBe('TimedOut')
  expect(await managersOf(t, 'deployment/web')).toContain('helm')

  const deletion = await t.deploy(undefined, { ...RELEASE, mode: 'delete' })
  expect(errorsOf(deletion)[0].message).toContain('so nothing is deleted')
  await t.given(undefined, { ...RELEASE, mode: 'rollback' })
  expect(await liveImage(t)).toBe('lab.test/app:1')

  await helmDeploy(t, app(3), '--server-side=false')
  const outdated = await t.deploy(undefined, { ...RELEASE, mode: 'rollback', revision: '1' })
  expect(errorsOf(outdated)[0].message).toContain('Helm has deployed release shop since')

  await t.given(app(4), TAKE_OVER)
  expect(await managersOf(t, 'deployment/web')).not.toContain('helm')
})

scenario("a chart is refused over Helm's release, and manifests get a warning", async (t) => {
  await helmDeploy(t, app(1))
  const withoutList = await t.kubeconfigFor([
    { apiGroups: ['apps'], resources: ['*'], verbs: ['*'] },
    { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'create', 'patch', 'delete'] },
  ])

  for (const options of [{}, { kubeconfig: withoutList }]) {
    const refused = await t.deploy(undefined, { ...CHART, ...RELEASE }, options)
    expect(errorsOf(refused)[0].next).toContain('take-over: helm')
  }
  const piped = await t.given(app(2), { ...RELEASE, 'force-conflicts': 'always' })
  expect(warningsOf(piped)).toContain(`Helm manages release shop in namespace ${t.namespace}`)

  // Helm's revision is older than ours now, so only its record is left to retire.
  const late = await t.given(app(2), TAKE_OVER)
  expect(late.outputs).toMatchObject({ changed: 'false', revision: '1' })
  expect(await helm(t, 'list -q')).toBe('')
})

scenario('a pending Helm release is refused, and a failed one is taken over', async (t) => {
  await helmDeploy(t, app(1))
  writeChart(t, deployment(UNSCHEDULABLE) + configMaps('new'))
  await expect(helm(t, 'upgrade shop chart --wait --timeout 1s')).rejects.toThrow('UPGRADE FAILED')
  const setStatus = (status: string): Promise<string> =>
    t.kubectl(`label secret sh.helm.release.v1.shop.v2 status=${status} --overwrite`)

  await setStatus('pending-upgrade')
  const pending = await t.deploy(app(3), TAKE_OVER)
  expect(errorsOf(pending)[0].next).toContain('helm rollback shop 1')
  await setStatus('failed')

  const failed = await failingDeploy(t, app(3), undefined, TAKE_OVER)
  expect(failed.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  expect(await liveImage(t)).toBe('lab.test/app:1')

  const run = await t.given(app(3), TAKE_OVER)
  expect(actionsOf(run)['ConfigMap/new']).toBe('Pruned')
  expect((await readReleaseRecord(t)).revisions).toMatchObject([{ helmRevision: 1 }, { number: 2 }])
})

scenario("Helm's record is not retired if Helm upgrades during the takeover", async (t) => {
  await helmDeploy(t, app(1))
  let upgrade: Promise<string> | undefined
  const { kubeconfig } = await t.faultProxy(async ({ isWrite, body }) => {
    if (isWrite && body.includes('"name":"kube-rollout.shop.2-')) {
      await (upgrade ??= helm(t, 'upgrade shop chart'))
    }
    return undefined
  })

  const run = await t.deploy(app(1), TAKE_OVER, { kubeconfig })

  expect(run.outputs['failure-reason']).toBe('Superseded')
  expect(await helm(t, 'list -q')).toBe('shop')
})

scenario('a release whose record is not in Secrets is not taken over', async (t) => {
  await helmDeploy(t, app(1))
  await t.kubectl('delete secret -l owner=helm')

  const run = await t.deploy(app(2), TAKE_OVER)

  expect(errorsOf(run)[0].detail).toContain('HELM_DRIVER')
  expect(await liveImage(t)).toBe('lab.test/app:1')
})
