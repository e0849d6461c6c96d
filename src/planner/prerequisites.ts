// The dry run of one object cannot see the other objects of the deploy. These rules recognize a
// rejection that applying one of those objects first may fix.
import type { ApiError } from '../cluster/api-error.js'
import { qualifiedName } from '../cluster/resource.js'
import { CRD } from '../model/kinds.js'
import { isKind, type ResolvedObject } from '../plan/plan.js'
import { webhookBackendsOf, webhookNamesOf } from '../plan/webhooks.js'

/** Admission rejects an object that refers to one of these if it does not exist. */
const KINDS_CHECKED_BY_ADMISSION = [
  'ServiceAccount',
  'Role',
  'ClusterRole',
  'PriorityClass',
  'RuntimeClass',
]

/** Kinds that limit what a namespace may hold, and how their rejections are worded. */
const NAMESPACE_LIMITS = new Map([
  ['ResourceQuota', /quota/],
  ['LimitRange', /usage per|ratio per/],
])

/** Returns the objects that may fix the rejection of `rejected`, once they are applied. */
export type PrerequisiteFinder = (error: ApiError, rejected: ResolvedObject) => ResolvedObject[]

export function prerequisiteFinder(objects: readonly ResolvedObject[]): PrerequisiteFinder {
  // In a new namespace every object is rejected, so searching all objects each time would be quadratic.
  const candidates = objects.filter(canBePrerequisite)
  return (error, rejected) =>
    candidates
      .filter((candidate) => candidate.id !== rejected.id && mayFix(candidate, error, rejected))
      .flatMap((candidate) => [candidate, ...webhookBackendsOf(candidate, objects)])
}

function canBePrerequisite(object: ResolvedObject): boolean {
  const { kind } = object.ref.resource
  return (
    isKind(object, 'Namespace', CRD) ||
    KINDS_CHECKED_BY_ADMISSION.includes(kind) ||
    NAMESPACE_LIMITS.has(kind) ||
    webhookNamesOf(object).length > 0
  )
}

function mayFix(
  candidate: ResolvedObject,
  { code, message, reason }: ApiError,
  rejected: ResolvedObject,
): boolean {
  const {
    name,
    namespace,
    resource: { kind },
  } = candidate.ref
  if (isKind(candidate, 'Namespace')) {
    // Applying a Namespace can create it, grant permissions in it, or change its Pod Security level.
    const concernsNamespace =
      code === 404 || reason === 'Forbidden' || message.includes('PodSecurity')
    return name === rejected.ref.namespace && concernsNamespace
  }
  if (isKind(candidate, CRD)) {
    return name === qualifiedName(rejected.ref.resource) && reason === 'InvalidManifest'
  }
  if (
    webhookNamesOf(candidate).some((webhook) =>
      message.includes(`failed calling webhook "${webhook}"`),
    )
  ) {
    return true
  }
  const isInScope = namespace === '' || namespace === rejected.ref.namespace
  const wasNotFound =
    KINDS_CHECKED_BY_ADMISSION.includes(kind) &&
    /not found|was found/.test(message) &&
    message.includes(name)
  const exceededLimit = code === 403 && (NAMESPACE_LIMITS.get(kind)?.test(message) ?? false)
  return isInScope && (wasNotFound || exceededLimit)
}
