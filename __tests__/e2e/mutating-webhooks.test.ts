// What admission changes in an object or in its pods is neither a difference nor a reason to write.
import { expect } from '@jest/globals'
import { WEBHOOK_URL } from '../../lab/network.mjs'
import {
  app,
  deployment,
  job,
  jsonDocument,
  kindsNamedAfter,
  liveSpec,
  MISSING_IMAGE,
  QUICK_BLUE_GREEN,
  QUICK_CANARY,
  RELEASE,
  resultsOf,
  scenario,
  service,
  statefulSet,
  type TestContext,
  warningsOf,
} from './support/index.js'

const WORKLOADS = ['deployments', 'statefulsets', 'jobs']

/** Registers the lab's webhook for this namespace, and waits until the API server calls it. */
async function useWebhook(t: TestContext, mutation: string, resources: string[]): Promise<void> {
  const probe = resources.includes('pods') ? 'run probe' : 'create deployment probe'
  const dryRun = () => t.kubectl(`${probe} --image=app --dry-run=server -o json`)
  const isMutated = (text: string) => /mirror\.test|proxy|64Mi|admitted-at/.test(text)
  const operations = resources.includes('pods') ? ['CREATE'] : ['CREATE', 'UPDATE']
  t.defer(() => t.kubectl(`delete mutatingwebhookconfiguration ${t.namespace}`))
  await t.apply(
    jsonDocument({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: t.namespace },
      webhooks: [
        {
          name: 'mutate.lab.test',
          clientConfig: { url: `${WEBHOOK_URL}/${mutation}`, caBundle: btoa(t.lab.cert) },
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.namespace } },
          rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations, resources }],
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
        },
      ],
    }),
  )
  await t.until(async () => isMutated(await dryRun()))
}

const LIMITED = { container: 'resources: {limits: {memory: 128Mi}}' }
const manifest = (version: number) => service() + app(version, LIMITED)
const podTemplate = async (t: TestContext) => (await liveSpec(t)).template

const CASES: [string, string, string[]][] = [
  ['rewrites the images of workloads', 'mirror', WORKLOADS],
  ['rewrites the images of pods', 'mirror', ['pods']],
  ['adds a first container to workloads', 'sidecar', WORKLOADS],
  ['adds a first container to pods', 'sidecar', ['pods']],
  ["overrides a workload's memory limit", 'memory-limit', WORKLOADS],
]

for (const [name, mutation, resources] of CASES) {
  scenario(`a webhook that ${name} causes no warning, drift or second rollout`, async (t) => {
    await useWebhook(t, mutation, resources)
    const database = statefulSet({ name: 'db', pod: 'nodeName: virtual' })
    const runs = [await t.given(manifest(1) + database, RELEASE)]
    runs.push(await t.given(manifest(2) + database, RELEASE))
    const template = await podTemplate(t)

    for (const mode of ['plan', 'watch', 'deploy']) {
      const run = await t.deploy(manifest(2) + database, { ...RELEASE, mode })
      expect({ mode, ...run.outputs }).toMatchObject({ mode, phase: 'Completed', changed: 'false' })
      runs.push(run)
    }

    expect(runs.flatMap(warningsOf)).toEqual([])
    expect(await podTemplate(t)).toEqual(template)
  })

  scenario(`a failed deploy is rolled back behind a webhook that ${name}`, async (t) => {
    await useWebhook(t, mutation, resources)
    await t.given(app(1), RELEASE)
    const template = await podTemplate(t)

    const run = await t.deploy(deployment(MISSING_IMAGE), RELEASE)

    expect(run.outputs).toMatchObject({
      'failure-reason': 'ImagePullFailed',
      rollback: 'Succeeded',
    })
    expect(await podTemplate(t)).toEqual(template)
  })

  scenario(`candidates are promoted behind a webhook that ${name}`, async (t) => {
    await useWebhook(t, mutation, resources)
    await t.given(manifest(1), RELEASE)

    for (const [index, inputs] of [QUICK_CANARY, QUICK_BLUE_GREEN].entries()) {
      const run = await t.given(manifest(index + 2), inputs)

      const candidate = run.report?.candidate as { id: string }
      expect(candidate).toMatchObject({ state: 'Promoted' })
      expect(JSON.stringify(await podTemplate(t))).toContain(`lab.test/app:${index + 2}`)
      expect(await kindsNamedAfter(t, candidate.id)).toEqual([])
    }
  })
}

for (const mutation of ['mirror', 'memory-limit']) {
  scenario(`a finished Job is not run again because of the ${mutation} webhook`, async (t) => {
    await useWebhook(t, mutation, WORKLOADS)
    await t.given(job())

    const run = await t.given(job())

    expect(resultsOf(run)).toEqual({ 'Job/migrate': 'Unchanged Ready' })
  })
}

scenario('a webhook that stamps every write rolls no pod, and repeats no Job', async (t) => {
  await useWebhook(t, 'timestamp', WORKLOADS)
  const podNames = () => t.kubectl('get pods -o name')
  await t.given(app(1) + job())
  const before = await podNames()

  const run = await t.given(app(1) + job())

  expect(resultsOf(run)).toEqual({
    'Deployment/web': 'Configured Ready',
    'Job/migrate': 'Configured Ready',
  })
  expect(await podNames()).toBe(before)
})

scenario('a hand edit is still found behind a webhook that rewrites the same field', async (t) => {
  await useWebhook(t, 'mirror', WORKLOADS)
  await t.given(app(1))
  await t.kubectl('set image deployment/web app=lab.test/app:9')

  const watch = await t.deploy(app(1), { mode: 'watch' })
  await t.given(app(1))

  expect(watch.outputs.phase).toBe('Failed')
  expect((await podTemplate(t)).spec.containers[0].image).toBe('mirror.test/lab.test/app:1')
})
