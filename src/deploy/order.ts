import { dig, digList, digMap, digString } from '../model/json.js'
import { CRD, isRollingWorkload } from '../model/kinds.js'
import { isKind, type ResolvedObject } from './members.js'

/** Objects that are applied at the same time. */
export interface Step<T extends ResolvedObject> {
  stage: number
  members: T[]
}

const DEFINITIONS = ['Namespace', CRD]
const REFERRED_TO = [
  ...['ResourceQuota', 'LimitRange', 'ServiceAccount', 'ConfigMap', 'Secret', 'PersistentVolume'],
  ...['Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io'],
  ...['PriorityClass.scheduling.k8s.io', 'RuntimeClass.node.k8s.io', 'StorageClass.storage.k8s.io'],
]
const BINDINGS = [
  'PersistentVolumeClaim',
  'RoleBinding.rbac.authorization.k8s.io',
  'ClusterRoleBinding.rbac.authorization.k8s.io',
]
const NETWORK = ['Service', 'NetworkPolicy.networking.k8s.io']
const SERVED = [
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
  'APIService.apiregistration.k8s.io',
]

/** It goes before every stage, and no stage waits for it: a claim may bind only in a later one. */
export function isFoundation(member: ResolvedObject): boolean {
  const unstaged = member.manifest.directives.stage === undefined
  return unstaged && isKind(member, ...DEFINITIONS, ...REFERRED_TO, ...BINDINGS)
}

export function stepsOf<T extends ResolvedObject>(members: readonly T[]): Step<T>[] {
  const ownStage = ({ manifest }: ResolvedObject): number => manifest.directives.stage ?? 0
  const first = members
    .filter((each) => !isFoundation(each))
    .reduce((least, each) => Math.min(least, ownStage(each)), Infinity)
  const hasWebhooks = members.some((member) => isKind(member, ...SERVED))

  const steps = new Map<string, Step<T> & { rank: number }>()
  for (const member of members) {
    const stage = isFoundation(member)
      ? Math.min(first, 0)
      : Math.max(ownStage(member), ...serversOf(member, members).map(ownStage))
    const rank = rankOf(member, hasWebhooks)
    const step = steps.get(`${stage} ${rank}`) ?? { stage, rank, members: [] }
    step.members.push(member)
    steps.set(`${stage} ${rank}`, step)
  }
  return [...steps.values()].sort((a, b) => a.stage - b.stage || a.rank - b.rank)
}

function rankOf(member: ResolvedObject, hasWebhooks: boolean): number {
  // The token controller deletes such a Secret if its account does not exist.
  const token =
    isKind(member, 'Secret') &&
    member.manifest.object.type === 'kubernetes.io/service-account-token'
  if (isKind(member, ...DEFINITIONS)) return 0
  if (isKind(member, ...BINDINGS) || token) return 2
  if (isKind(member, ...REFERRED_TO, ...NETWORK)) return 1
  if (isKind(member, ...SERVED)) return 4
  // An operator's own resources should meet its webhooks, which may fill in their defaults.
  return member.ref.resource.definedInDeploy && hasWebhooks ? 5 : 3
}

/** The workloads of this deploy that are behind a webhook configuration or an APIService. */
export function serversOf<T extends ResolvedObject>(
  member: ResolvedObject,
  members: readonly T[],
): T[] {
  if (!isKind(member, ...SERVED)) return []
  const { object } = member.manifest
  const named = [
    dig(object, 'spec', 'service'),
    ...digList(object, 'webhooks').map((webhook) => dig(webhook, 'clientConfig', 'service')),
  ]
  const services = members.filter(
    (each) =>
      isKind(each, 'Service') &&
      named.some(
        (service) =>
          digString(service, 'name') === each.ref.name &&
          digString(service, 'namespace') === each.ref.namespace,
      ),
  )
  return members.filter(
    (each) =>
      isRollingWorkload(each.manifest.object) && services.some((service) => selects(service, each)),
  )
}

function selects(service: ResolvedObject, workload: ResolvedObject): boolean {
  const selector = Object.entries(digMap(service.manifest.object, 'spec', 'selector'))
  const labels = digMap(workload.manifest.object, 'spec', 'template', 'metadata', 'labels')
  const matches = selector.length > 0 && selector.every(([key, value]) => labels[key] === value)
  return matches && service.ref.namespace === workload.ref.namespace
}
