// `mode: plan`, which reports what a deploy would change without writing anything.
import { readFileSync } from 'node:fs'
import { expect } from '@jest/globals'
import {
  type ActionRun,
  actionsOf,
  configMap,
  configMaps,
  jsonDocument,
  lineOf,
  READY,
  RELEASE,
  RELEASE_WITH_PRUNE,
  resourcesOf,
  scenario,
  secret,
  startFakeGitHub,
  virtualDeployment,
} from './support/index.js'

const PLAN = { mode: 'plan' }
const configConsumer = (name: string, annotations?: Record<string, string>) =>
  virtualDeployment({
    name,
    annotations,
    spec: 'replicas: 0',
    container: `${READY}\nenv: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: a}}}]`,
  })
const scaledToZero = (image: string, spec = '') =>
  virtualDeployment({ image, spec: `replicas: 0\n${spec}` })

/** The added and removed lines of an object's diff, without their indentation. */
function changedLines(run: ActionRun, name: string) {
  const { diff = '' } = resourcesOf(run).find((each) => each.name === name) ?? {}
  return diff.match(/^[-+].*/gm)?.map((line) => line.replace(/^(.) */, '$1'))
}

scenario('a plan writes nothing, and predicts what the deploy does', async (t) => {
  await t.given(configMaps('same', 'old') + scaledToZero('lab.test/app:1'), RELEASE)
  const next = configMaps('same', 'new') + scaledToZero('lab.test/app:2')
  const { kubeconfig, requests } = await t.faultProxy()

  const plan = await t.given(next, { ...RELEASE_WITH_PRUNE, ...PLAN }, { kubeconfig })

  expect(requests.filter(({ isWrite }) => isWrite)).toEqual([])
  expect(plan.outputs).toMatchObject({ status: 'Completed', changed: 'true', revision: '1' })
  expect(changedLines(plan, 'web')).toEqual([
    '-- image: lab.test/app:1',
    '+- image: lab.test/app:2',
  ])
  expect(plan.summary).not.toMatch(/managedFields|resourceVersion|stamp\.kube-rollout|status:/)
  expect(resourcesOf(plan).filter(({ rolls }) => rolls)).toMatchObject([{ name: 'web' }])
  expect(actionsOf(plan)).toEqual({
    'ConfigMap/same': 'Unchanged',
    'ConfigMap/new': 'Created',
    'Deployment/web': 'Configured',
    'ConfigMap/old': 'Pruned',
  })
  expect(actionsOf(await t.given(next, RELEASE_WITH_PRUNE))).toEqual(actionsOf(plan))
  expect((await t.given(next, { ...RELEASE_WITH_PRUNE, ...PLAN })).outputs.changed).toBe('false')

  const paused = await t.given(scaledToZero('lab.test/app:3', 'paused: true'), PLAN)
  expect(resourcesOf(paused)).toMatchObject([{ action: 'Configured', rolls: false }])
})

scenario("a plan never shows a Secret's value, even in its pull request comment", async (t) => {
  const values = {
    old: 'old-s3cret-value',
    next: 'next-s3cret-value',
    pin: '917',
    gone: 'gone-s3cret',
  }
  await t.given(secret({ key: values.gone }, 'leaving'), RELEASE)
  // kubectl keeps a copy of the values in an annotation.
  await t.apply(secret({ key: values.old, same: values.pin, dropped: values.gone }))
  const { server, env } = await startFakeGitHub(t, 'pull_request', { pull_request: { number: 5 } })
  const next =
    secret({ key: values.next, same: values.pin }) + secret({ key: values.next }, 'fresh')

  const run = await t.given(
    next,
    { ...RELEASE_WITH_PRUNE, ...PLAN, comment: 'always', token: 't' },
    { env },
  )

  expect(changedLines(run, 'keys')).toEqual([
    '-dropped: (old value, hidden)',
    '-key: (old value, hidden)',
    '+key: (new value, hidden)',
  ])
  expect(actionsOf(run)).toMatchObject({ 'Secret/leaving': 'Pruned', 'Secret/fresh': 'Created' })
  const [comment] = server.comments
  expect(comment?.body).toContain('key: (new value, hidden)')
  const files = ['report-file', 'log-file'].map((name) => readFileSync(run.outputs[name] ?? ''))
  const shown = [run.log, run.summary, comment?.body, JSON.stringify(run.outputs), ...files].join()
  expect(shown).not.toMatch(/s3cret|: '?917/)
  for (const value of Object.values(values)) expect(shown).not.toContain(btoa(value))
})

scenario(
  'a plan warns if config changes but a workload that uses it would not restart',
  async (t) => {
    const workloads =
      configConsumer('no-restart') +
      configConsumer('restarts', { 'kube-rollout/restart-on-config': 'true' })
    await t.given(configMap({ a: '1', unread: '1' }) + workloads)

    const unusedKeyPlan = await t.given(configMap({ a: '1', unread: '2' }) + workloads, PLAN)
    const usedKeyPlan = await t.given(configMap({ a: '2', unread: '1' }) + workloads, PLAN)

    expect(unusedKeyPlan.outputs.status).toBe('Completed')
    expect(resourcesOf(usedKeyPlan).filter(({ rolls }) => rolls)).toMatchObject([
      { name: 'restarts' },
    ])
    expect(usedKeyPlan.report?.warnings).toMatchObject([
      { message: `it would change, but Deployment ${t.namespace}/no-restart would not restart` },
    ])
  },
)

scenario('a plan annotates each invalid field on its line', async (t) => {
  const manifest =
    virtualDeployment({ spec: 'replica: 2' }) +
    virtualDeployment({ name: 'b', spec: 'replicas: -1' })

  const run = await t.deploy(manifest, PLAN)

  expect(run.outputs['failure-reason']).toBe('InvalidManifest')
  expect(run.annotations).toMatchObject([
    { level: 'error', file: 'app.yaml', line: lineOf(manifest, /replica: 2/) },
    { level: 'error', file: 'app.yaml', line: lineOf(manifest, /replicas: -1/) },
  ])
})

scenario(
  'a plan for a namespace that does not exist yet reports what was not validated',
  async (t) => {
    const namespace = `${t.namespace}-new`
    const inputs = { ...RELEASE_WITH_PRUNE, ...PLAN, namespace, 'create-namespace': 'true' }
    const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' } }

    const run = await t.given(jsonDocument({ ...service, spec: { ports: [{ port: 80 }] } }), inputs)

    expect(actionsOf(run)).toEqual({
      [`Namespace/${namespace}`]: 'Created',
      'Service/web': 'Created',
    })
    expect(run.log).toContain('Not validated by the server')
    expect(await t.get(`namespace/${namespace}`)).toBeUndefined()
  },
)
