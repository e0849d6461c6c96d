// The dry run of one object cannot see the other objects of the deploy. These rules recognize a
// rejection that applying one of those objects first may fix.
import memoize from 'memoize'
import type { ApiError } from '../../cluster/api-error.js'
import { qualifiedName } from '../../cluster/resource.js'
import { dig, digList, digNumber, digString } from '../../model/json.js'
import { CRD, isCustomResource } from '../../model/kinds.js'
import { groupOf, type KubeObject } from '../../model/object.js'
import { batchesInApplyOrder } from '../../plan/order.js'
import { idsOf, isKind, type ObjectSnapshot, type ResolvedObject } from '../../plan/plan.js'
import { webhookBackendsOf, webhookNamesOf } from '../../plan/webhooks.js'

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

const STORAGE_CLASS = 'StorageClass.storage.k8s.io'

/** Returns the objects that may fix the rejection of `rejected`, once they are applied. */
export type PrerequisiteFinder = (error: ApiError, rejected: ObjectSnapshot) => ResolvedObject[]

export function prerequisiteFinder(objects: readonly ObjectSnapshot[]): PrerequisiteFinder {
  // In a new namespace every object is rejected, so searching all objects each time would be quadratic.
  const dependencies = objects.filter(canBeDependency)
  const getBatches = memoize(() =>
    batchesInApplyOrder(objects).map((batch) => idsOf(batch.objects)),
  )
  const batchOf = ({ id }: ResolvedObject): number =>
    getBatches().findIndex((ids) => ids.includes(id))

  return (error, rejected) => {
    const needed = dependencies
      .filter((other) => other.id !== rejected.id && mayFix(other, error, rejected))
      .flatMap((other) => [other, ...webhookBackendsOf(other, objects)])
    // Nothing moves these ahead of the rejected object, so they help only if they come first anyway.
    const blocking = findBlockingObjects(objects, error, rejected).filter(
      (other) => other.id !== rejected.id && batchOf(other) <= batchOf(rejected),
    )
    return [...new Set([...needed, ...blocking])]
  }
}

function canBeDependency(object: ResolvedObject): boolean {
  const { kind } = object.ref.resource
  return (
    isKind(object, 'Namespace', CRD, STORAGE_CLASS) ||
    KINDS_CHECKED_BY_ADMISSION.includes(kind) ||
    NAMESPACE_LIMITS.has(kind) ||
    webhookNamesOf(object).length > 0
  )
}

function mayFix(
  other: ResolvedObject,
  { code, message, reason }: ApiError,
  rejected: ObjectSnapshot,
): boolean {
  const {
    name,
    namespace,
    resource: { kind },
  } = other.ref
  if (isKind(other, 'Namespace')) {
    // Applying a Namespace can create it, grant permissions in it, or change which policies apply to it.
    const concernsNamespace = code === 404 || reason === 'Forbidden' || reason === 'AdmissionDenied'
    return name === rejected.ref.namespace && concernsNamespace
  }
  if (isKind(other, CRD)) {
    return name === qualifiedName(rejected.ref.resource) && reason === 'InvalidManifest'
  }
  if (isKind(other, STORAGE_CLASS)) {
    return (
      message.includes('must support resize') &&
      digString(rejected.before, 'spec', 'storageClassName') === name &&
      other.manifest.object.allowVolumeExpansion === true
    )
  }
  if (
    webhookNamesOf(other).some((webhook) => message.includes(`failed calling webhook "${webhook}"`))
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

/** Returns the objects whose live version may be what the server objects to. */
function findBlockingObjects(
  objects: readonly ObjectSnapshot[],
  { reason, causes, message }: ApiError,
  rejected: ResolvedObject,
): ResolvedObject[] {
  if (reason === 'AdmissionDenied') return findPolicyObjects(objects, message, rejected)
  if (!causes.some((cause) => cause.message.includes('port is already allocated'))) return []
  const wanted = nodePortsOf(rejected.manifest.object)
  return objects.filter(({ before, manifest }) =>
    nodePortsOf(before).some(
      (port) => wanted.includes(port) && !nodePortsOf(manifest.object).includes(port),
    ),
  )
}

function nodePortsOf(service?: KubeObject): number[] {
  return [
    ...digList(service, 'spec', 'ports').map((port) => digNumber(port, 'nodePort')),
    digNumber(service, 'spec', 'healthCheckNodePort'),
  ].filter((port) => port !== undefined)
}

/** Returns the objects that may define the policy in a denial, or hold its parameters. */
function findPolicyObjects(
  objects: readonly ResolvedObject[],
  denial: string,
  rejected: ResolvedObject,
): ResolvedObject[] {
  const words = new Set(denial.split(/[^\w.-]+/))
  const named = objects.filter((object) => {
    const { ref, manifest } = object
    // The denial names the rejected object too.
    const isCustomPolicy = isCustomResource(manifest.object) && ref.name !== rejected.ref.name
    const isPolicy = groupOf(ref.resource.apiVersion) === 'admissionregistration.k8s.io'
    return (
      (isPolicy || isCustomPolicy) &&
      [ref.name, ...webhookNamesOf(object)].some((name) => words.has(name))
    )
  })
  const parameterNames = named.map(({ manifest }) =>
    dig(manifest.object, 'spec', 'paramRef', 'name'),
  )
  // A denial does not name parameters or exceptions, so anything that could be one counts in an earlier stage.
  const parameters = objects.filter((object) => {
    const { stage = Infinity } = object.manifest.directives
    const isEarlier = stage < (rejected.manifest.directives.stage ?? 0)
    const canBeParameter = isKind(object, 'ConfigMap') || isCustomResource(object.manifest.object)
    return canBeParameter && (isEarlier || parameterNames.includes(object.ref.name))
  })
  return [...named, ...parameters]
}
