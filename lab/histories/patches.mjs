// The changes that people and controllers make to a live object. Each `patch` is a function of
// that object. It returns a strategic merge patch, or a merge patch for a custom resource.
import { WORKLOAD_KINDS } from './manifests.mjs'

const podSpec = (spec) => ({ spec: { template: { spec } } })
const podAnnotations = (annotations) => ({ spec: { template: { metadata: { annotations } } } })

/** Patches the first container that a manifest defined. */
const container = (fields) => (live) => {
  const { name } = live.spec.template.spec.containers.find(({ name }) =>
    ['app', 'web'].includes(name),
  )
  return podSpec({ containers: [{ name, ...fields }] })
}

/** A row without `kinds` applies to every kind. */
export const HAND_EDITS = [
  { manager: 'kubectl-label', patch: () => ({ metadata: { labels: { oncall: 'blue' } } }) },
  { manager: 'kubectl-label', patch: () => ({ metadata: { labels: { team: 'edited' } } }) },
  {
    manager: 'kubectl-annotate',
    patch: () => ({ metadata: { annotations: { 'lab.test/note': 'edited' } } }),
  },
  ...forKinds(WORKLOAD_KINDS, [
    { manager: 'kubectl-set', patch: container({ image: 'lab.test/hotfix:1' }) },
    { manager: 'kubectl-set', patch: container({ env: [{ name: 'TRACE', value: 'on' }] }) },
    {
      manager: 'kubectl-set',
      patch: container({ env: [{ name: 'MODE', value: 'edited', valueFrom: null }] }),
    },
    { manager: 'kubectl-set', patch: container({ resources: { limits: { cpu: '1' } } }) },
    { manager: 'kubectl-edit', patch: container({ readinessProbe: { timeoutSeconds: 9 } }) },
    {
      manager: 'kubectl-edit',
      patch: container({
        readinessProbe: { exec: { command: ['true'] }, httpGet: null, tcpSocket: null },
      }),
    },
    { manager: 'kubectl-edit', patch: container({ livenessProbe: null, args: null }) },
    {
      manager: 'kubectl-patch',
      patch: () => podSpec({ containers: [{ name: 'shell', image: 'lab.test/shell:1' }] }),
    },
    { manager: 'kubectl-patch', patch: () => ({ spec: { revisionHistoryLimit: 7 } }) },
  ]),
  ...forKinds(
    ['Service'],
    [
      {
        manager: 'kubectl-edit',
        patch: () => ({ spec: { ports: [{ name: 'debug', port: 5005 }] } }),
      },
      { manager: 'kubectl-patch', patch: () => ({ spec: { type: 'NodePort' } }) },
      { manager: 'kubectl-patch', patch: () => ({ spec: { selector: { track: 'edited' } } }) },
    ],
  ),
  ...forKinds(
    ['ConfigMap', 'Secret'],
    [
      { manager: 'kubectl-edit', patch: () => ({ data: { extra: btoa('edited') } }) },
      {
        manager: 'kubectl-patch',
        patch: () => ({ data: { mode: btoa('edited'), token: btoa('edited') } }),
      },
    ],
  ),
  ...forKinds(
    ['Widget'],
    [
      { manager: 'kubectl-edit', patch: () => ({ spec: { options: { extra: 'edited' } } }) },
      { manager: 'kubectl-patch', patch: () => ({ spec: { size: 9, policy: 'audit' } }) },
    ],
  ),
]

const RESTARTED_AT = '.spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt'

/** What `kubectl rollout restart` sends. */
export const RESTART = {
  manager: 'kubectl-rollout',
  adds: RESTARTED_AT,
  patch: () => podAnnotations({ 'kubectl.kubernetes.io/restartedAt': '2030-01-01T00:00:00Z' }),
}

/** `adds` is the field that the controller adds. With `isApply`, it uses server-side apply. */
export const CONTROLLER_PATCHES = [
  {
    manager: 'inventory-controller',
    adds: '.metadata.annotations.inventory.test/id',
    patch: () => ({ metadata: { annotations: { 'inventory.test/id': '42' } } }),
  },
  {
    manager: 'cost-operator',
    isApply: true,
    adds: '.metadata.labels.cost-centre',
    patch: () => ({ metadata: { labels: { 'cost-centre': '7' } } }),
  },
  // Some manifests set this label too, which is a real conflict.
  {
    manager: 'policy-controller',
    adds: '.metadata.labels.tier',
    patch: () => ({ metadata: { labels: { tier: 'restricted' } } }),
  },
  ...forKinds(WORKLOAD_KINDS, [
    {
      manager: 'Reloader',
      adds: '.spec.template.metadata.annotations.reloader.test/hash',
      patch: () => podAnnotations({ 'reloader.test/hash': 'abc' }),
    },
    {
      manager: 'mesh-injector',
      adds: '.spec.template.spec.containers[name="proxy"]',
      patch: () => podSpec({ containers: [{ name: 'proxy', image: 'lab.test/proxy:1' }] }),
    },
  ]),
  {
    kinds: ['Service', 'Widget'],
    manager: 'rollouts-controller',
    adds: '.spec.selector.rollouts-pod-template-hash',
    patch: () => ({ spec: { selector: { 'rollouts-pod-template-hash': 'abc' } } }),
  },
  {
    kinds: ['ConfigMap', 'Secret'],
    manager: 'ca-injector',
    adds: '.data.ca.crt',
    patch: () => ({ data: { 'ca.crt': btoa('authority') } }),
  },
  {
    kinds: ['Widget'],
    manager: 'widget-operator',
    isApply: true,
    adds: '.spec.routes[name="health"]',
    patch: () => ({ spec: { routes: [{ name: 'health', weight: 1 }] } }),
  },
]

function forKinds(kinds, rows) {
  return rows.map((row) => ({ kinds, ...row }))
}
