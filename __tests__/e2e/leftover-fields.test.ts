// After a deploy, an object equals its manifest, or a warning names the field that differs and its owner.
import { expect } from '@jest/globals'
import {
  app,
  configMap,
  coreObject,
  errorsOf,
  failingDeploy,
  jsonDocument,
  liveData,
  liveSpec,
  patchAs,
  resourcesOf,
  resultsOf,
  scenario,
  secret,
  service,
  statefulSet,
  type TestContext,
  warningsOf,
  writesOf,
} from './support/index.js'

const FORCE = { 'force-conflicts': 'always' }
const CONTAINER = 'spec.template.spec.containers[name="app"]'
const idle = (version: number, container = '') => app(version, { spec: 'replicas: 0', container })
const containersOf = async (t: TestContext) => (await liveSpec(t)).template.spec.containers
const renamed = (manifest: string, name: string) =>
  manifest.replace('- name: app', `- name: ${name}`)

scenario('what kubectl rollout undo or replace put back is removed', async (t) => {
  await t.given(renamed(app(1), 'old'))
  await t.given(app(2))
  await t.kubectl('rollout undo deployment/web')
  await t.kubectl('create -f -', configMap({ a: '1' }))
  await t.kubectl('replace -f -', configMap({ a: '1', replaced: '1' }))

  const run = await t.given(app(3) + configMap({ a: '1' }))

  expect(await containersOf(t)).toMatchObject([{ name: 'app', image: 'lab.test/app:3' }])
  expect(await liveData(t)).toEqual({ a: '1' })
  expect(warningsOf(run).sort()).toEqual([
    'removes data.replaced, added by kubectl-replace',
    'removes spec.template.spec.containers[name="old"], added by kubectl',
  ])
})

const DEPLOY_TOOLS = [
  ['helm', 'create'],
  ['helm', 'apply --server-side'],
  ['pulumi', 'apply --server-side'],
]
for (const [manager, verb] of DEPLOY_TOOLS) {
  scenario(
    `the leftovers of ${manager} (${verb}) are named, and forcing once removes them`,
    async (t) => {
      const env = (...items: string[]) => `env: [${items.join()}]`
      const old = idle(1, env('{name: KEEP, value: a}', '{name: DISABLE_AUTH, value: "1"}'))
      await t.kubectl(`${verb} -f - --field-manager=${manager}`, old)
      const manifest = idle(1, env('{name: KEEP, value: a}'))
      const field = `${CONTAINER}.env[name="DISABLE_AUTH"]`

      for (const mode of ['plan', 'deploy', 'watch']) {
        const run = await t.given(manifest, { mode })
        expect(warningsOf(run)).toEqual([
          `${field} is not in the manifest, and stays: it is owned by ${manager}`,
        ])
        expect(run.log).toContain('set `force-conflicts: always` once to remove it')
      }

      const plan = await t.given(manifest, { ...FORCE, mode: 'plan' })
      expect(resourcesOf(plan)[0].diff?.match(/^[+-].*/gm)).toEqual([
        '-            - name: DISABLE_AUTH',
        "-              value: '1'",
      ])
      expect(warningsOf(await t.given(manifest, FORCE))).toEqual([
        `removes ${field}, added by ${manager}`,
      ])

      expect(warningsOf(await t.given(idle(2, env('{name: KEEP, value: b}'))))).toEqual([])
      expect((await containersOf(t))[0].env).toEqual([{ name: 'KEEP', value: 'b' }])
    },
  )
}

scenario("a failed takeover restores the other tool's fields", async (t) => {
  await t.kubectl(
    'create -f - --field-manager=helm',
    idle(1, 'livenessProbe: {tcpSocket: {port: 80}}'),
  )
  const before = await liveSpec(t)

  const run = await failingDeploy(
    t,
    idle(2, 'livenessProbe: {httpGet: {port: 80}}'),
    undefined,
    FORCE,
  )

  expect(run.outputs.rollback).toBe('Succeeded')
  expect(await liveSpec(t)).toEqual(before)
})

scenario(
  'a leftover that cannot be removed is named, and the others are still removed',
  async (t) => {
    const set = (spec: string) => statefulSet({ spec: `replicas: 0\n${spec}` })
    await t.kubectl(
      'create -f - --field-manager=helm',
      set('podManagementPolicy: Parallel\nminReadySeconds: 3'),
    )
    const stays = 'spec.podManagementPolicy is not in the manifest, and stays: it is owned by helm'

    expect(warningsOf(await t.given(set(''), FORCE))).toEqual([
      'removes spec.minReadySeconds, added by helm',
      stays,
    ])

    const { kubeconfig, requests } = await t.faultProxy()
    expect(warningsOf(await t.given(set(''), FORCE, { kubeconfig }))).toEqual([stays])
    expect(writesOf(requests)).toEqual([])
  },
)

scenario(
  "a manifest that only patches someone else's object removes nothing from it",
  async (t) => {
    await t.kubectl('create -f -', idle(1, 'args: [x]'))
    const before = await liveSpec(t)
    const metadata = { name: 'web', labels: { team: 'shop' } }

    await t.given(jsonDocument({ apiVersion: 'apps/v1', kind: 'Deployment', metadata }))

    expect(await liveSpec(t)).toEqual(before)
  },
)

scenario('a key that was created by hand stays, and is named without its value', async (t) => {
  await t.kubectl('create secret generic keys --from-literal=password=correct-horse')

  const run = await t.given(secret({ user: 'shop-admin' }), FORCE)

  expect(warningsOf(run)).toEqual([
    'data.password is not in the manifest, and stays: it is owned by kubectl-create',
  ])
  expect(await liveData(t, 'secret/keys')).toMatchObject({ password: btoa('correct-horse') })
})

scenario("annotating a controller's Secret does not remove its keys", async (t) => {
  const created = coreObject('Secret', 'keys', { type: 'Opaque', data: { token: btoa('issued') } })
  await t.kubectl('create -f - --field-manager=secrets-operator', created)

  await t.given(coreObject('Secret', 'keys', { type: 'Opaque' }, { replicate: 'yes' }), FORCE)

  expect(await liveData(t, 'secret/keys')).toEqual({ token: btoa('issued') })
})

scenario('a metric that stays when an HPA goes back to autoscaling/v1 is named', async (t) => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }
  const hpa = (version: string, spec: object) =>
    jsonDocument({
      apiVersion: `autoscaling/${version}`,
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web' },
      spec: { scaleTargetRef, maxReplicas: 3, ...spec },
    })
  const resource = { name: 'memory', target: { type: 'Utilization', averageUtilization: 70 } }
  await t.apply(idle(1))
  await t.given(hpa('v2', { metrics: [{ type: 'Resource', resource }] }))

  const run = await t.given(hpa('v1', { targetCPUUtilizationPercentage: 50 }))

  expect(warningsOf(run)).toEqual([expect.stringContaining('kubernetes.io/metrics is not in the')])
})

scenario('a null that was stored as zero stays until the pods are replaced anyway', async (t) => {
  const manifest = (version: number) => idle(version, 'resources: {limits: {cpu: null}}')
  await t.kubectl('apply --server-side --field-manager=kube-rollout -f -', manifest(1))

  const run = await t.given(manifest(1))
  expect(warningsOf(run)).toEqual([expect.stringContaining('limits.cpu is null, but stays "0"')])
  expect((await containersOf(t))[0].resources).toEqual({ limits: { cpu: '0' } })

  await t.given(manifest(2))
  expect((await containersOf(t))[0].resources).toEqual({})
})

scenario('a value that is only spelled differently is no conflict', async (t) => {
  const manifest = idle(
    1,
    'resources: {limits: {cpu: 1000m}}\nenv: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]',
  )
  await t.kubectl('create -f - --field-manager=helm', manifest)

  const run = await t.given(manifest, { 'force-conflicts': 'never' })

  expect([run.outputs.changed, warningsOf(run)]).toEqual(['false', []])
})

scenario('values that the server keeps are named', async (t) => {
  const policy = (spec: object) =>
    jsonDocument({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'web' },
      spec: { podSelector: {}, ...spec },
    })
  await t.given(
    service({ clusterIP: 'None', ipFamilyPolicy: 'PreferDualStack' }) + policy({}) + idle(1),
  )

  const run = await t.given(
    service() + policy({ egress: [{}] }) + idle(1).replace('app:1', 'app:latest'),
  )

  expect(warningsOf(run).sort()).toEqual([
    'spec.clusterIP, spec.ipFamilyPolicy are not in the manifest, and stay: they are kept by the API server',
    'spec.policyTypes is not in the manifest, and stays: it is kept by the API server',
    `${CONTAINER}.imagePullPolicy is not in the manifest, and stays: it is kept by the API server`,
  ])
})

scenario(
  "a hand edit that makes the object invalid is blamed, and the manifest's own mistakes are not",
  async (t) => {
    await t.given(idle(1, 'livenessProbe: {tcpSocket: {port: 80}}'))
    const path = '/spec/template/spec/containers/0/livenessProbe/timeoutSeconds'
    await patchAs(t, 'kubectl-edit', 'deployment/web', [{ op: 'replace', path, value: 9 }])
    await patchAs(t, 'injector', 'deployment/web', { spec: { minReadySeconds: 1 } })

    expect(errorsOf(await t.deploy(idle(1)))).toMatchObject([
      {
        reason: 'FieldConflict',
        message: `it conflicts with ${CONTAINER}.livenessProbe, which is not in the manifest and was set by kubectl-edit`,
      },
    ])
    expect(
      errorsOf(await t.deploy(idle(1, 'livenessProbe: {tcpSocket: {port: 99999}}'))),
    ).toMatchObject([
      { reason: 'InvalidManifest', message: expect.stringContaining('tcpSocket.port') },
    ])
  },
)

scenario(
  'watch finds the same differences as plan, with or without permission for a dry run',
  async (t) => {
    const quota = coreObject('ResourceQuota', 'cap', { spec: { hard: { 'limits.cpu': '9000m' } } })
    await t.given(service() + configMap({ a: '1', gone: '1' }) + quota)
    await t.kubectl('label resourcequota/cap team=shop')
    const manifest = service({ sessionAffinity: 'ClientIP' }) + configMap({ a: '1' }) + quota
    const readOnly = await t.kubeconfigFor([{ apiGroups: [''], resources: ['*'], verbs: ['get'] }])

    expect(resultsOf(await t.given(manifest, { mode: 'plan' }))).toEqual({
      'Service/web': 'Configured Skipped',
      'ConfigMap/settings': 'Configured Skipped',
      'ResourceQuota/cap': 'Unchanged Skipped',
    })
    for (const options of [{}, { kubeconfig: readOnly }]) {
      const { entries } = await t.given(manifest, { mode: 'watch' }, options)
      const warnings = entries.filter(({ level }) => level === 'warning')
      expect(warnings.map(({ detail, message }) => detail ?? message).sort()).toEqual([
        'data.gone differs',
        'metadata.labels.team is not in the manifest, and stays: it is owned by kubectl-label',
        'spec.sessionAffinity differs',
      ])
    }
  },
)
