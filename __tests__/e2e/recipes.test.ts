// Runs the workflows in docs/recipes.md.
import { readFileSync } from 'node:fs'
import { expect } from '@jest/globals'
import { load } from 'js-yaml'
import {
  actionsOf,
  apiGet,
  configMap,
  configMaps,
  findExample,
  liveImage,
  liveNames,
  PROMETHEUS_URL,
  resourcesOf,
  runTool,
  scenario,
  service,
  shell,
  startFakeGitHub,
  startRequests,
  type TestContext,
  useTraffic,
  type Variables,
  virtualDeployment,
  webApp,
  WORK_PATH,
} from './support/index.js'

interface Workflow {
  concurrency?: string
  jobs: Record<string, Job>
}

interface Job {
  strategy?: { matrix: { cluster: string[] } }
  steps: { uses?: string; with?: object }[]
}

const recipe = (t: TestContext, heading: string) =>
  findExample('docs/recipes.md', heading, t.namespace)
const workflowOf = (t: TestContext, heading: string) => load(recipe(t, heading)) as Workflow
const web = virtualDeployment({ image: 'ghcr.io/acme/web' })

/**
 * Runs the recipe's kube-rollout step, with `values` for its `${{ }}` expressions. `KUBECONFIG` is
 * empty, so the step has only the credentials that the recipe passes to it. `GITHUB_JOB` picks a job.
 */
function runRecipe(
  t: TestContext,
  heading: string,
  values: Variables = {},
  env?: Variables,
  adapt = (inputs: Variables) => inputs,
) {
  const expressionValues: Variables = {
    'secrets.KUBECONFIG': readFileSync(t.lab.kubeconfig, 'utf8'),
    ...values,
  }
  const evaluate = (_: string, expression: string) => {
    const value = expressionValues[expression]
    if (value === undefined) throw new Error(`No value for ${expression}.`)
    return value
  }
  const steps = Object.entries(workflowOf(t, heading).jobs)
    .filter(([name]) => name === (env?.GITHUB_JOB ?? name))
    .flatMap(([, job]) => job.steps)
  const step = steps.find(({ uses }) => uses === 'OWNER/kube-rollout@v1')
  const inputs = Object.entries(step?.with ?? {}).map(([name, value]) => [
    name,
    String(value).replace(/\$\{\{ (.*?) \}\}/g, evaluate),
  ])
  const defaults = { namespace: undefined, token: 'token' }
  return t.deploy(undefined, adapt({ ...defaults, ...Object.fromEntries(inputs) }), {
    kubeconfig: '',
    env,
  })
}

const deployOnMerge = async (t: TestContext, sha: string) =>
  runRecipe(t, 'Deploy on merge', { 'github.sha': sha }, (await startFakeGitHub(t, 'push', {})).env)

scenario(
  'the dry-run-only account can plan on a pull request, but cannot deploy',
  async (t) => {
    t.write('k8s/app.yaml', web + configMaps('old'))
    expect((await deployOnMerge(t, '1')).outputs.phase).toBe('Completed')
    const admissionPolicy = recipe(t, "Guard the plan's credentials")
    t.defer(() => t.kubectl('delete --ignore-not-found -f -', admissionPolicy))
    await t.apply(admissionPolicy)
    const plannerKubeconfig = t.kubeconfig({
      user: { token: await t.kubectl('create token planner') },
    })
    const patchArgs = [
      '--kubeconfig',
      plannerKubeconfig,
      '-n',
      t.namespace,
      'patch',
      'configmap/old',
      '-p',
      '{}',
    ]
    // The API server needs a moment to load a new admission policy.
    await t.until(() =>
      runTool('kubectl', patchArgs).then(
        () => false,
        (error) => /dry runs/.test(error),
      ),
    )
    t.write('k8s/app.yaml', web + configMaps('new'))
    const { server, env } = await startFakeGitHub(t, 'pull_request', {
      pull_request: { number: 5 },
    })
    const values = {
      'github.sha': '2',
      'secrets.KUBECONFIG': readFileSync(plannerKubeconfig, 'utf8'),
    }

    const plan = await runRecipe(t, 'Plan on a pull request', values, env)
    const deploy = await runRecipe(t, 'Deploy on merge', values, env)

    expect(plan.outputs.status).toBe('Completed')
    expect(actionsOf(plan)).toMatchObject({ 'ConfigMap/new': 'Created', 'ConfigMap/old': 'Pruned' })
    expect(deploy.outputs['failure-reason']).toBe('AdmissionDenied')
    expect(server.requests).toContain('POST /issues/5/comments')
    expect(await liveNames(t, 'configmaps')).toEqual(['old'])
  },
  // ValidatingAdmissionPolicy is not served before this version.
  { since: '1.30' },
)

scenario(
  'a migration runs first, and its failure is posted on the merged pull request',
  async (t) => {
    const migration = (script: string) =>
      recipe(t, 'A migration first').replace('command: [./migrate]', shell(script))
    t.write('k8s/app.yaml', migration('true') + web)
    expect((await deployOnMerge(t, '1')).outputs.status).toBe('Completed')
    t.write('k8s/app.yaml', migration('false') + web)
    const { server, env } = await startFakeGitHub(t, 'push', {})
    server.pulls = [{ number: 5, merged_at: '2030-01-01T00:00:00Z', merge_commit_sha: 'abc' }]

    const run = await runRecipe(t, 'Deploy on merge', { 'github.sha': '2' }, env)

    expect(run.outputs['failure-reason']).toBe('JobFailed')
    expect(resourcesOf(run).find(({ name }) => name === 'web')?.state).toBe('Skipped')
    expect((await t.get('replicasets')).items).toHaveLength(1)
    expect(server.comments).toMatchObject([{ body: expect.stringContaining('migrate') }])
  },
)

scenario(
  'a manual rollback shares the concurrency group, and its revision is optional',
  async (t) => {
    t.write('k8s/app.yaml', web)
    for (const sha of ['1', '2']) await deployOnMerge(t, sha)
    const imageAfterRollback = async (revision: string) => {
      expect((await runRecipe(t, 'Roll back by hand', { 'inputs.revision': revision })).code).toBe(
        0,
      )
      return (await t.get('deployment/web')).spec.template.spec.containers[0].image
    }

    expect(await imageAfterRollback('')).toBe('ghcr.io/acme/web:1')
    expect(await imageAfterRollback('2')).toBe('ghcr.io/acme/web:2')
    for (const heading of ['Deploy on merge', 'Roll back by hand']) {
      expect(workflowOf(t, heading).concurrency).toBe(`${t.namespace}-production`)
    }
  },
)

scenario('each matrix job deploys its own overlay through its own context', async (t) => {
  const clusters = workflowOf(t, 'Several clusters').jobs.deploy?.strategy?.matrix.cluster ?? []
  expect(clusters).toHaveLength(2)
  // There is only one cluster, so each context reaches it through a different proxy.
  for (const cluster of clusters) {
    const { kubeconfig, port } = await t.faultProxy()
    await runTool('kubectl', [
      '--kubeconfig',
      kubeconfig,
      'config',
      'rename-context',
      'lab',
      cluster,
    ])
    t.write(`k8s/overlays/${cluster}/kustomization.yaml`, 'resources: [settings.yaml]')
    t.write(`k8s/overlays/${cluster}/settings.yaml`, configMap({ cluster }))
    const text = readFileSync(kubeconfig, 'utf8')

    const run = await runRecipe(t, 'Several clusters', {
      'matrix.cluster': cluster,
      'secrets.KUBECONFIG': text,
    })

    expect(run.report?.target).toMatchObject({
      context: cluster,
      server: `https://127.0.0.1:${port}`,
    })
    expect((await apiGet(t, 'configmaps/settings')).data).toEqual({ cluster })
  }
})

scenario('a preview is created, updated and deleted, with one comment', async (t) => {
  const preview = `${t.namespace}-pr-5`
  t.defer(() => t.kubectl(`delete namespace ${preview} --ignore-not-found --wait=false`))
  t.write(
    'k8s/app.yaml',
    web.replace('  name: web', '  name: web\n  namespace: staging') + service(),
  )
  const { server, env } = await startFakeGitHub(t, 'pull_request', { pull_request: { number: 5 } })
  const runJob = (job: string, sha: string) =>
    runRecipe(
      t,
      'A preview for each pull request',
      { 'github.event.number': '5', 'github.sha': sha },
      { ...env, GITHUB_JOB: job },
    )

  expect((await runJob('deploy', '1')).outputs).toMatchObject({ phase: 'Completed', revision: '1' })
  expect((await runJob('deploy', '2')).outputs).toMatchObject({ phase: 'Completed', revision: '2' })

  expect(actionsOf(await runJob('delete', '2'))).toEqual({
    'Deployment/web': 'Deleted',
    'Service/web': 'Deleted',
    [`Namespace/${preview}`]: 'Deleted',
  })
  expect(await t.get(`namespace/${preview}`)).toBeUndefined()
  expect(server.comments).toMatchObject([{ body: expect.stringContaining('Delete: Completed') }])
  expect((await runJob('delete', '2')).outputs).toMatchObject({
    phase: 'Completed',
    changed: 'false',
  })
})

scenario('the canary recipe promotes a version that passes its checks under traffic', async (t) => {
  await useTraffic(t)
  t.write('k8s/app.yaml', webApp({ image: 'lab.test/app:1' }))
  await t.given(undefined, { release: t.namespace, manifests: 'k8s/' })
  const requests = await startRequests(t, { via: 'service' })
  const forTheLab = ({ checks = '', ...inputs }: Variables) => ({
    ...inputs,
    images: 'lab.test/app:2',
    steps: '10%',
    hold: '0s',
    timeout: '150s',
    checks: checks
      .replace('/cart', `${WORK_PATH}\n  interval: 200ms`)
      .replace('http://prometheus.monitoring.svc:9090', `${PROMETHEUS_URL}\n  interval: 200ms`),
  })

  const run = await runRecipe(t, 'A canary', { 'github.sha': '2' }, {}, forTheLab)

  expect(run.outputs).toMatchObject({ phase: 'Completed', revision: '2' })
  expect(run.summary).toMatch(/\| 10% \| 50% \| .* \| 2 passed \|[^]*\| Promotion \|/)
  expect(requests.failures()).toEqual([])
})

scenario('an approval promotes the canary, and a rejection removes it', async (t) => {
  t.write('k8s/app.yaml', web)
  const runJob = (job: string, values: Variables) =>
    runRecipe(t, 'Promote after an approval', values, { GITHUB_JOB: job }, (inputs) => ({
      ...inputs,
      hold: '0s',
      settle: '0s',
    }))
  const release = async (sha: string, decision: string) => {
    const { candidate } = (await runJob('canary', { 'github.sha': sha })).outputs
    const run = await runJob(decision, { 'needs.canary.outputs.candidate': candidate })
    return [run.outputs.phase, (await t.get('deployments')).items.length, await liveImage(t)]
  }

  const first = await runJob('canary', { 'github.sha': '1' })

  expect(first.outputs).toMatchObject({ phase: 'Completed', candidate: '' })
  expect(await release('2', 'promote')).toEqual(['Completed', 1, 'ghcr.io/acme/web:2'])
  expect(await release('3', 'abort')).toEqual(['Completed', 1, 'ghcr.io/acme/web:2'])
})
