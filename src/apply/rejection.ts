// Turns the API server's rejection of an object into a problem on the manifest line that caused it.
import { ApiError } from '../cluster/api-error.js'
import { apiErrorToProblem, toProblems } from '../cluster/problems.js'
import { qualifiedName } from '../cluster/resource.js'
import type { StatusCause } from '../cluster/status-cause.js'
import { parseFieldPath } from '../model/field-path.js'
import type { FieldPath } from '../model/json.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import { formatList } from '../model/text.js'
import { isKind, locationOf, type ObjectSnapshot, type ResolvedObject } from '../plan/plan.js'
import { dataLostBy } from './protection.js'
import { causesOf, immutableCausesOf, UNKNOWN_FIELD } from './rejection-causes.js'
import { canAdoptPods } from './stateful-set.js'

type RejectedObject = ResolvedObject & Pick<ObjectSnapshot, 'before'>

/**
 * Explains why a request for `object` failed. `defaultNamespace` is the run's namespace. An error
 * that is a bug is thrown again.
 */
export function explainRejection(
  error: unknown,
  object: RejectedObject,
  defaultNamespace: string,
): Problem {
  if (!(error instanceof ApiError)) {
    const [problem] = toProblems(error)
    return {
      ...locationOf(object),
      reason: 'InternalError',
      message: 'it was not applied',
      ...problem,
    }
  }
  if (error.code === 404 && error.message.startsWith('namespaces "')) {
    return missingNamespaceProblem(object, defaultNamespace)
  }

  const { reason } = error
  const { manifest, before } = object
  const causes = sortByLine(
    reason === 'ImmutableField'
      ? immutableCausesOf(error, manifest.object, before)
      : causesOf(error, manifest.object),
    object,
  )
  const [first] = causes
  const location = locationOf(object, first && fieldPathOf(first, object))

  if (reason === 'ImmutableField') return { ...location, ...immutableFieldProblem(causes, object) }
  if (reason === 'AdmissionDenied') {
    return {
      ...location,
      ...apiErrorToProblem(error),
      message: 'an admission policy of the cluster rejects it',
    }
  }
  if (reason === 'InvalidManifest' && first) {
    return { ...location, ...invalidFieldProblem(causes, object) }
  }
  return { ...locationOf(object), ...apiErrorToProblem(error, unnamedPermission(error, object)) }
}

/** Kubernetes 1.29 gives no reason when it refuses an apply because the user may not create. */
function unnamedPermission(error: ApiError, { ref }: ResolvedObject): string | undefined {
  if (error.code !== 403 || !error.message.trimEnd().endsWith('" is forbidden:')) return undefined
  return `create ${qualifiedName(ref.resource)}${ref.namespace ? ` in ${ref.namespace}` : ''}`
}

/** Returns the path of the field that `explainRejection` names, if the server does not know that field. */
export function unknownFieldOf(error: ApiError, object: ResolvedObject): FieldPath | undefined {
  if (error.reason !== 'InvalidManifest') return undefined
  const [first] = sortByLine(causesOf(error, object.manifest.object), object)
  return first?.message === UNKNOWN_FIELD ? fieldPathOf(first, object) : undefined
}

/** Keeps only the first of the problems about each missing namespace, because they have one remedy. */
export function withEachNamespaceOnce(problems: readonly Problem[]): Problem[] {
  const reported = new Set<string>()
  return problems.filter(({ object, message }) => {
    if (!object || message !== describeMissingNamespace(object.namespace)) return true
    const isFirst = !reported.has(object.namespace)
    reported.add(object.namespace)
    return isFirst
  })
}

function fieldPathOf({ field }: StatusCause, { manifest }: ResolvedObject): FieldPath {
  return parseFieldPath(field, manifest.object)
}

function sortByLine(causes: readonly StatusCause[], object: ResolvedObject): StatusCause[] {
  const lineOf = (cause: StatusCause): number =>
    locationOf(object, fieldPathOf(cause, object)).position?.line ?? 0
  return causes.toSorted((a, b) => lineOf(a) - lineOf(b))
}

function describeMissingNamespace(namespace: string): string {
  return `namespace ${namespace} does not exist`
}

function missingNamespaceProblem(object: ResolvedObject, defaultNamespace: string): Problem {
  const { namespace } = object.ref
  const isDefault = namespace === defaultNamespace
  return {
    ...locationOf(object, ['metadata', 'namespace']),
    reason: isDefault ? 'InvalidInput' : 'InvalidManifest',
    message: describeMissingNamespace(namespace),
    next: `create it, or add it to the manifests${isDefault ? ', or set create-namespace' : ''}.`,
  }
}

/** Leaves out the server's message, which prints the field's whole value. */
function immutableFieldProblem(
  causes: readonly StatusCause[],
  { before, manifest }: RejectedObject,
): Problem {
  const fields = formatList([...new Set(causes.map(({ field }) => field))])
  return {
    reason: 'ImmutableField',
    message: `${fields || 'a field'} cannot be changed once it is set`,
    next: `change it back, or ${recreationAdvice(manifest.object, before ?? manifest.object)}`,
  }
}

function recreationAdvice(manifest: KubeObject, live: KubeObject): string {
  const keepsPods = canAdoptPods(manifest, live)
  if (dataLostBy({ live, propagation: keepsPods ? 'Orphan' : undefined })) {
    return 'create a new object with another name and move the data to it.'
  }
  const advice =
    'annotate the object `kube-rollout/recreate: on-immutable` to have it deleted and created again.'
  if (groupKindOf(live) !== 'StatefulSet.apps') return advice
  return keepsPods
    ? `${advice} Its pods keep running, and its existing PVCs do not change.`
    : `${advice} All of its pods stop at once.`
}

function invalidFieldProblem(causes: readonly StatusCause[], object: ResolvedObject): Problem {
  const safeCauses = isKind(object, 'Secret') ? causes.map(withoutValue) : causes
  const [message = '', ...otherMessages] = [...new Set(safeCauses.map(describeCause))]
  return {
    reason: 'InvalidManifest',
    message,
    detail: otherMessages.join('\n') || undefined,
    next: message.includes('unknown field')
      ? 'check its spelling and its indentation: `kubectl explain` lists the fields.'
      : 'correct that field.',
  }
}

/** The redactor knows only a Secret's data, but a value in the wrong field of a Secret is secret too. */
function withoutValue({ field, message }: StatusCause): StatusCause {
  return {
    field,
    message: message
      .replace(/, got [^]*/, '')
      .replace(/ value: "(?:[^"\\]|\\.)*"/, ' value')
      .replace(/invalid character [^]*/, 'not JSON'),
  }
}

function describeCause({ field, message }: StatusCause): string {
  const name = field.replace(/^\./, '')
  return message === UNKNOWN_FIELD ? `unknown field ${name}` : `${name}: ${message}`
}
