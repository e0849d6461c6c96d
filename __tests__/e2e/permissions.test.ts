// Checks that each group of rules in docs/permissions.md is sufficient, and has no unused permission.
import { readFileSync } from 'node:fs'
import { expect } from '@jest/globals'
import { load } from 'js-yaml'
import {
  app,
  configMap,
  coreObject,
  deployment,
  errorsOf,
  httpRoute,
  jsonDocument,
  kindsNamedAfter,
  liveImage,
  liveSpec,
  MISSING_IMAGE,
  OIDC_USER_PREFIX,
  ON_VIRTUAL_NODE,
  pauseDeploy,
  type PolicyRule,
  PROMETHEUS_URL,
  type ProxiedRequest,
  QUICK_BLUE_GREEN,
  QUICK_CANARY,
  readReleaseRecord,
  readyWhen,
  RELEASE,
  resultsOf,
  scenario,
  shell,
  statefulSet,
  type TestContext,
  useTraffic,
  versionedApp,
  warningsOf,
  webApp,
  WORK_CHECK,
} from './support/index.js'

const PERMISSIONS_PAGE = readFileSync(new URL('../../docs/permissions.md', import.meta.url), 'utf8')
/** The documented Role's rules, by the name in the `# Name: …` comment above each group. */
const RULE_GROUPS = new Map(
  [...PERMISSIONS_PAGE.matchAll(/^ {2}# (\w+): .*\n((?: {2}[- ] .*\n)+)/gm)].map(
    ([, name, rules]) => [name, load(rules) as PolicyRule[]],
  ),
)

function documentedRules(...groups: string[]): PolicyRule[] {
  return groups.flatMap((name) => {
    const rules = RULE_GROUPS.get(name)
    if (!rules) throw new Error(`docs/permissions.md has no rules for ${name}.`)
    return rules
  })
}

function restrictToVerbs(verbs: string[], rules: PolicyRule[]): PolicyRule[] {
  return rules.map((rule) => ({
    ...rule,
    verbs: rule.verbs.filter((verb) => verbs.includes(verb)),
  }))
}

/** The permissions that a request needed, such as `patch deployments`. */
function permissionsUsedBy({ method, path, status }: ProxiedRequest): string[] {
  const scoped = path.replace(/^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?/, '')
  const [plural, name, subresource] = scoped.split('/')
  const verbs = {
    // A list counts as a watch too, because a run may end before it starts the watch.
    GET: name ? ['get'] : ['list', 'watch'],
    PATCH: status === 201 ? ['patch', 'create'] : ['patch'],
    POST: ['create'],
    DELETE: ['delete'],
  }[method]
  return (verbs ?? []).map((verb) => `${verb} ${plural}${subresource ? `/${subresource}` : ''}`)
}

function findUnusedPermissions(rules: PolicyRule[], requests: ProxiedRequest[]): string[] {
  const used = new Set(requests.filter(({ status }) => status !== 403).flatMap(permissionsUsedBy))
  return rules
    .flatMap(({ resources, verbs }) =>
      resources.flatMap((each) => verbs.map((verb) => `${verb} ${each}`)),
    )
    .filter((permission) => !used.has(permission))
}

/** Creates a ServiceAccount with these rules, and records its requests to find unused permissions. */
async function createDeployer(t: TestContext, rules: PolicyRule[]) {
  const { port, requests } = await t.faultProxy()
  return {
    asDeployer: { kubeconfig: await t.kubeconfigFor(rules, { port }) },
    unusedPermissions: (...groups: string[]) =>
      findUnusedPermissions(documentedRules(...groups), requests),
  }
}

scenario('the Deploy rules are enough to deploy', async (t) => {
  const { asDeployer, unusedPermissions } = await createDeployer(t, documentedRules('Deploy'))

  await t.given(configMap({ v: '1' }) + app(1), { 'create-namespace': 'true' }, asDeployer)
  await t.given(configMap({ v: '2' }) + app(2), {}, asDeployer)

  expect(unusedPermissions('Deploy')).toEqual([])
})

scenario('the Diagnosis and Logs rules are enough to explain a crash and roll back', async (t) => {
  await t.kubectl('create secret generic keys --from-literal PASSWORD=correct-horse')
  await t.apply(app(1))
  const { asDeployer, unusedPermissions } = await createDeployer(
    t,
    documentedRules('Deploy', 'Diagnosis', 'Logs'),
  )
  const crashing = deployment({
    annotations: { 'kube-rollout/max-crashes': '1' },
    container: `${shell('echo "refused: $PASSWORD"; exit 1')}\nenvFrom: [{secretRef: {name: keys}}]`,
  })

  const run = await t.deploy(crashing, { 'failure-grace': '1s' }, asDeployer)

  expect(run.outputs).toMatchObject({ 'failure-reason': 'CrashLoop', rollback: 'Succeeded' })
  expect(run.log).toContain('refused: ***')
  expect(unusedPermissions('Diagnosis', 'Logs')).toEqual([])
})

scenario('the Checks rules are enough to call the pods of a Service', async (t) => {
  const manifest = webApp({ drainSeconds: 0 })
  await t.apply(manifest)
  await t.kubectl('expose deployment/web --name other --port 80 --target-port 8080')
  const rules = [
    ...documentedRules('Deploy', 'Diagnosis'),
    { apiGroups: [''], resources: ['services'], verbs: ['get', 'patch'] },
  ]
  const checks = [WORK_CHECK, `- http: http://other.${t.namespace}.svc/\n`]
    .map((check) => `${check}  interval: 100ms\n`)
    .join('')

  const refused = await t.deploy(manifest, { checks }, { kubeconfig: await t.kubeconfigFor(rules) })
  const kubeconfig = await t.kubeconfigFor([...rules, ...documentedRules('Checks')])
  const allowed = await t.deploy(manifest, { checks }, { kubeconfig })

  expect(refused.outputs).toMatchObject({ 'failure-reason': 'Forbidden', changed: 'false' })
  expect(refused.outputs['failure-message']).toBe(
    `checks, line 1: the deployer may not get pods/portforward in ${t.namespace}`,
  )
  expect(allowed.outputs.phase).toBe('Completed')
})

scenario('the Checks rules alone are enough in the namespace of Prometheus', async (t) => {
  await useTraffic(t)
  const kubeconfig = await t.kubeconfigFor(documentedRules('Deploy'))
  const inputs = {
    checks: `- {prometheus: '${PROMETHEUS_URL}', query: '1', expect: value == 1, interval: 100ms}`,
  }
  const metadata = { name: t.namespace, namespace: 'lab' }
  const rbac = (kind: string, rest: object) =>
    jsonDocument({ apiVersion: 'rbac.authorization.k8s.io/v1', kind, metadata, ...rest })
  const grant = (rules: PolicyRule[]) => {
    const subjects = [{ kind: 'Group', name: `system:serviceaccounts:${t.namespace}` }]
    const binding = rbac('RoleBinding', { roleRef: { kind: 'Role', name: t.namespace }, subjects })
    return t.kubectl('apply -n lab -f -', rbac('Role', { rules }) + binding)
  }
  t.defer(() => t.kubectl(`delete -n lab role,rolebinding ${t.namespace} --ignore-not-found`))
  const rules = documentedRules('Checks').flatMap((rule) =>
    rule.resources.map((resource) => ({ ...rule, resources: [resource] })),
  )

  for (const omitted of rules) {
    await grant(rules.filter((rule) => rule !== omitted))
    const { outputs } = await t.deploy(configMap({}), inputs, { kubeconfig })
    expect(outputs['failure-message']).toContain(
      `${omitted.verbs[0]} ${omitted.resources[0]} in lab`,
    )
  }
  await grant(rules)
  await t.given(configMap({}), inputs, { kubeconfig })
})

scenario(
  'the Autoscalers rules keep a replica count that the autoscaler has not changed yet',
  async (t) => {
    await t.given(app(1, { spec: 'replicas: 2' }))
    await t.kubectl('autoscale deployment/web --min 1 --max 3')
    const { asDeployer, unusedPermissions } = await createDeployer(
      t,
      documentedRules('Deploy', 'Autoscalers'),
    )

    await t.given(app(1, { spec: 'replicas: 1' }), {}, asDeployer)

    expect((await t.get('deployment/web')).spec.replicas).toBe(2)
    expect(unusedPermissions('Autoscalers')).toEqual([])
  },
)

scenario('the StatefulSets rules are enough to roll back a StatefulSet', async (t) => {
  const { asDeployer, unusedPermissions } = await createDeployer(
    t,
    documentedRules('StatefulSets', 'Diagnosis'),
  )
  await t.given(statefulSet(ON_VIRTUAL_NODE), {}, asDeployer)

  const run = await t.deploy(statefulSet(MISSING_IMAGE), {}, asDeployer)

  expect(run.outputs.rollback).toBe('Succeeded')
  expect(unusedPermissions('StatefulSets')).toEqual([])
})

scenario(
  'without permission to delete a stuck pod, the rollback prints the kubectl command',
  async (t) => {
    await t.given(statefulSet(ON_VIRTUAL_NODE))
    const [statefulSetRule] = documentedRules('StatefulSets')
    const { asDeployer } = await createDeployer(t, [
      statefulSetRule,
      ...documentedRules('Diagnosis'),
    ])

    const run = await t.deploy(statefulSet(MISSING_IMAGE), {}, asDeployer)

    expect(run.outputs).toMatchObject({ 'failure-reason': 'ImagePullFailed', rollback: 'Failed' })
    expect(errorsOf(run)[1].detail).toContain(`kubectl delete pod web-0 -n ${t.namespace}`)
  },
)

scenario(
  'without permission to delete a stuck pod, mode: rollback fails with the kubectl command',
  async (t) => {
    const release = { release: 'shop' }
    await t.given(statefulSet(ON_VIRTUAL_NODE), release)
    await t.deploy(statefulSet(MISSING_IMAGE), { ...release, rollback: 'never' })
    const [statefulSetRule] = documentedRules('StatefulSets')
    const { asDeployer } = await createDeployer(t, [
      statefulSetRule,
      ...documentedRules('Diagnosis', 'Release'),
    ])

    const run = await t.deploy(undefined, { ...release, mode: 'rollback' }, asDeployer)

    expect(run.outputs).toMatchObject({
      phase: 'Failed',
      'failure-reason': 'Forbidden',
      rollback: 'None',
    })
    expect(errorsOf(run).map(({ next }) => next)).toEqual([
      `kubectl delete pod web-0 -n ${t.namespace}`,
    ])
  },
)

scenario(
  'mode: rollback of a healthy StatefulSet needs no permission to delete pods',
  async (t) => {
    const release = { release: 'shop' }
    // The container ignores SIGTERM, so its pod stays terminating and unready for a few seconds.
    const version = (v: number) =>
      statefulSet({
        container: `${shell(`trap 'rm /tmp/up' TERM; touch /tmp/up; while :; do sleep 0.${v}; done`)}\n${readyWhen('test -e /tmp/up')}`,
      }).replace(/terminationGracePeriodSeconds: \d+/, 'terminationGracePeriodSeconds: 6')
    for (const v of [1, 2]) await t.given(version(v), release)
    const [statefulSetRule] = documentedRules('StatefulSets')
    const { asDeployer } = await createDeployer(t, [
      statefulSetRule,
      ...documentedRules('Diagnosis', 'Release'),
    ])

    const run = await t.deploy(undefined, { ...release, mode: 'rollback' }, asDeployer)

    expect(run.outputs).toMatchObject({ phase: 'Completed', revision: '1' })
    expect(run.log).not.toContain('stuck pod')
  },
)

scenario('the Release rules are enough to keep a history and to roll back', async (t) => {
  const { asDeployer, unusedPermissions } = await createDeployer(
    t,
    documentedRules('Deploy', 'Release'),
  )
  const release = { release: 'shop' }

  // The delete permission is used only once the history is full, so deploy until then.
  for (let v = 1; v <= 20 && (v <= 2 || unusedPermissions('Release').length > 0); v++) {
    expect((await t.given(configMap({ v: String(v) }), release, asDeployer)).outputs.status).toBe(
      'Completed',
    )
  }

  expect(unusedPermissions('Release')).toEqual([])
  const run = await t.given(undefined, { ...release, mode: 'rollback' }, asDeployer)
  expect(run.outputs.changed).toBe('true')
})

scenario('the Deletion rules are enough to prune and to recreate', async (t) => {
  const { asDeployer, unusedPermissions } = await createDeployer(
    t,
    documentedRules('Deploy', 'Release', 'Deletion'),
  )
  const alwaysRecreated = coreObject(
    'ConfigMap',
    'fresh',
    {},
    { 'kube-rollout/recreate': 'always' },
  )
  const inputs = { release: 'shop', prune: 'true' }
  await t.given(alwaysRecreated + configMap({}), inputs, asDeployer)

  expect(resultsOf(await t.given(alwaysRecreated, inputs, asDeployer))).toEqual({
    'ConfigMap/fresh': 'Recreated Ready',
    'ConfigMap/settings': expect.stringMatching(/^Pruned/),
  })
  expect(unusedPermissions('Deletion')).toEqual([])
})

const VERBS_BY_MODE = {
  plan: ['get', 'create', 'patch'],
  watch: ['get', 'list', 'watch'],
  restart: ['get', 'list', 'watch', 'patch'],
}
for (const [mode, verbs] of Object.entries(VERBS_BY_MODE)) {
  scenario(`mode ${mode} needs only ${verbs.join(', ')}`, async (t) => {
    await t.apply(configMap({}) + app(1))
    const { asDeployer } = await createDeployer(
      t,
      restrictToVerbs(verbs, documentedRules('Deploy')),
    )

    const run = await t.deploy(configMap({}) + app(1), { mode }, asDeployer)

    expect(run.outputs.phase).toBe('Completed')
  })
}

scenario('the Namespaces rules are enough to create a namespace', async (t) => {
  const name = `${t.namespace}-new`
  t.defer(() =>
    t.kubectl(
      `delete namespace,clusterrole,clusterrolebinding ${name} --ignore-not-found --wait=false`,
    ),
  )
  const rules = documentedRules('Namespaces', 'Deploy')
  await t.apply(
    jsonDocument({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name },
      rules,
    }),
  )
  await t.kubectl(
    `create clusterrolebinding ${name} --clusterrole ${name} --user ${OIDC_USER_PREFIX}${name}`,
  )
  const { port, requests } = await t.faultProxy()
  const kubeconfig = t.kubeconfig({ user: { token: t.oidcToken({ subject: name }) }, port })

  await t.given(configMap({}), { namespace: name, 'create-namespace': 'true' }, { kubeconfig })

  expect(findUnusedPermissions(documentedRules('Namespaces'), requests)).toEqual([])
})

const CANDIDATE_GROUPS = ['Deploy', 'Diagnosis', 'Release', 'Candidates']

scenario(
  'the Candidates rules are enough for a canary, blue-green, promote and abort',
  async (t) => {
    await t.given(versionedApp(1), RELEASE)
    const { asDeployer, unusedPermissions } = await createDeployer(
      t,
      documentedRules(...CANDIDATE_GROUPS),
    )

    await pauseDeploy(t, versionedApp(2), QUICK_BLUE_GREEN, asDeployer)
    await t.given(undefined, { ...RELEASE, mode: 'abort' }, asDeployer)
    // The canary's deadline is first extended after 10 s.
    const paused = await pauseDeploy(
      t,
      versionedApp(2),
      { ...QUICK_CANARY, hold: '11s' },
      asDeployer,
    )
    await t.given(undefined, { ...RELEASE, mode: 'promote', hold: '0s' }, asDeployer)

    expect(await kindsNamedAfter(t, paused.outputs.candidate)).toEqual([])
    expect(unusedPermissions('Candidates')).toEqual([])
  },
)

scenario('the Routes rules are enough for a canary by route, which needs no Job', async (t) => {
  await useTraffic(t)
  const route = httpRoute(t.namespace)
  await t.given(versionedApp(1) + route, RELEASE)
  const { asDeployer, unusedPermissions } = await createDeployer(
    t,
    documentedRules(...CANDIDATE_GROUPS, 'Routes').filter(
      ({ resources }) => resources[0] !== 'jobs',
    ),
  )

  await pauseDeploy(t, versionedApp(2) + route, QUICK_CANARY, asDeployer)
  await t.given(versionedApp(3) + route, RELEASE, asDeployer)

  expect((await liveSpec(t, 'httproute/web')).rules[0].backendRefs).toHaveLength(1)
  expect(unusedPermissions('Routes')).toEqual([])
})

scenario('without permission to create Jobs, a canary warns that it cannot expire', async (t) => {
  await t.given(app(1), RELEASE)
  const { asDeployer } = await createDeployer(
    t,
    documentedRules(...CANDIDATE_GROUPS).filter(({ resources }) => resources[0] !== 'jobs'),
  )

  const run = await t.given(app(2), QUICK_CANARY, asDeployer)

  expect(warningsOf(run)).toContainEqual(expect.stringContaining('if this run is killed'))
  expect((await readReleaseRecord(t)).candidates).toBeUndefined()
})

for (const missingVerb of ['get', 'create', 'patch', 'list']) {
  scenario(
    `without permission to ${missingVerb}, nothing is written and the error names the permission`,
    async (t) => {
      const [configMapRule, deploymentRule] = documentedRules('Deploy')
      const verbs = deploymentRule.verbs.filter((verb) => verb !== missingVerb)
      const { asDeployer } = await createDeployer(t, [configMapRule, { ...deploymentRule, verbs }])

      const run = await t.deploy(configMap({}) + app(1), {}, asDeployer)

      expect(run.outputs).toMatchObject({ 'failure-reason': 'Forbidden', changed: 'false' })
      expect(errorsOf(run)[0].next).toBe(
        `grant the deployer permission to ${missingVerb} deployments.apps in ${t.namespace}.`,
      )
    },
  )
}

scenario('without permission to watch, the deploy polls', async (t) => {
  const { asDeployer } = await createDeployer(
    t,
    restrictToVerbs(['get', 'create', 'patch', 'list'], documentedRules('Deploy')),
  )

  const run = await t.given(app(1), {}, asDeployer)

  expect(warningsOf(run)).toContainEqual(expect.stringContaining('polling'))
  expect(await liveImage(t)).toBe('lab.test/app:1')
})
