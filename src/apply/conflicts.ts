// Decides which field conflicts to force, according to the `force-conflicts` input.
import { type Api, FIELD_MANAGER, type WriteOptions } from '../cluster/api.js'
import { ApiError } from '../cluster/api-error.js'
import { parseFieldPath } from '../manifests/field-path.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { locationOf, type ObjectSnapshot } from '../plan/plan.js'
import { type Note, type Problem, ProblemError } from '../model/problem.js'
import { formatList } from '../model/text.js'
import { isOurApply, managedFieldsOf } from '../ownership/field-managers.js'
import { type ConflictPolicy, isClientSideApply } from './adoption.js'

/** A field that an apply would change, and that another manager owns. */
export interface Conflict {
  field: string
  manager: string
}

export function isConflict(error: unknown): error is ApiError {
  return error instanceof ApiError && error.reason === 'FieldConflict'
}

/**
 * Applies `body`, first without forcing, so that the server lists any conflicts. If the policy
 * allows all of them, applies it again with force. Otherwise throws a `FieldConflict` problem.
 */
export async function applyResolvingConflicts(
  { api, settings }: { api: Api; settings: ConflictPolicy },
  object: ObjectSnapshot,
  body: KubeObject,
  { onTakeover, ...options }: WriteOptions & { onTakeover: (warning: Note) => void },
): Promise<LiveObject> {
  try {
    return await api.apply(object.ref, body, options)
  } catch (error) {
    if (!isConflict(error)) throw error
    const conflicts = conflictsOf(error).filter(
      ({ manager }) => !isOursOrReplacedByUs(manager, object.before),
    )
    const refused = conflicts.filter((conflict) => !mayForce(conflict, settings))
    if (refused.length > 0 || error.causes.length === 0) {
      throw new ProblemError({
        ...describeConflicts(
          object,
          refused,
          (fields, owners) => `would change ${fields}, owned by ${owners}`,
        ),
        ...(refused.length === 0 && { message: error.message }),
        reason: 'FieldConflict',
        next: 'remove the field from the manifest, or stop its owner from managing it and set `force-conflicts: always` once.',
      })
    }
    if (conflicts.length > 0) {
      onTakeover(
        describeConflicts(
          object,
          conflicts,
          (fields, owners) => `takes ${fields} over from ${owners}`,
        ),
      )
    }
    return api.apply(object.ref, body, { ...options, force: true })
  }
}

/**
 * Recognizes a validation error that may come from merging the manifest with another manager's
 * fields. For example, the manifest has an `httpGet` probe, and someone has added `tcpSocket` to it.
 */
export function findMergeConflict(
  { causes }: ApiError,
  object: ObjectSnapshot,
): Problem | undefined {
  const cause = causes.find(({ message }) =>
    /more than (1|one)|Duplicate|specified when/.test(message),
  )
  const owners = managedFieldsOf(object.before)
    .filter((entry) => !isOurApply(entry) && !entry.subresource && entry.fieldsV1?.['f:spec'])
    .map(({ manager }) => manager)
  if (!cause || owners.length === 0) return undefined
  return {
    ...locationOf(object, parseFieldPath(cause.field, object.manifest.object)),
    reason: 'FieldConflict',
    message: `it conflicts with a live field that is not in the manifest, set by ${formatList(owners, 3)}`,
    detail: `${cause.field}: ${cause.message}`,
    next: 'make the same change once with `kubectl edit`, removing the old field, then deploy again.',
  }
}

export function mayForce(
  { field, manager }: Conflict,
  { forceConflicts }: ConflictPolicy,
): boolean {
  if (forceConflicts !== 'kubectl') return forceConflicts === 'always'
  // The count is omitted while an autoscaler owns it, so this conflict is with a deleted autoscaler.
  const isDeletedAutoscaler = manager === 'kube-controller-manager' && field === '.spec.replicas'
  return /^kubectl($|-)|^before-first-apply$/.test(manager) || isDeletedAutoscaler
}

function conflictsOf({ causes }: ApiError): Conflict[] {
  return causes.map(({ field, message }) => ({
    field,
    manager: /"([^"]*)"/.exec(message)?.[1] ?? message,
  }))
}

/** Our first deploy replaces a client-side `kubectl apply`, so taking its fields needs no warning. */
function isOursOrReplacedByUs(manager: string, live?: LiveObject): boolean {
  if (manager === FIELD_MANAGER) return true
  if (!live || managedFieldsOf(live).some(isOurApply)) return false
  return managedFieldsOf(live).some(
    (entry) => entry.manager === manager && isClientSideApply(entry, live),
  )
}

function describeConflicts(
  object: ObjectSnapshot,
  conflicts: readonly Conflict[],
  formatMessage: (fields: string, owners: string) => string,
): Note {
  const listOf = (pick: (conflict: Conflict) => string): string =>
    formatList([...new Set(conflicts.map(pick))], 3)
  return {
    ...locationOf(object, parseFieldPath(conflicts[0]?.field ?? '', object.manifest.object)),
    message: formatMessage(
      listOf(({ field }) => field.slice(1)),
      listOf(({ manager }) => manager),
    ),
  }
}
