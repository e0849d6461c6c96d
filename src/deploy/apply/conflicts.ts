import { FIELD_MANAGER, type WriteOptions } from '../../cluster/api.js'
import { ApiError } from '../../cluster/api-error.js'
import { isOurApply, managedFieldsOf } from '../../ownership/managers.js'
import { parseFieldPath } from '../../manifests/field-path.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import { type Note, type Problem, ProblemError } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import type { Settings } from '../../settings/settings.js'
import { about } from '../members.js'
import type { Found } from '../plan/change.js'
import type { Session } from '../session.js'
import { isClientSide } from './adoption.js'

export interface Conflict {
  field: string
  manager: string
}

export function isConflict(error: unknown): error is ApiError {
  return error instanceof ApiError && error.reason === 'FieldConflict'
}

/** Applies, and forces only once the server has said whose fields that would take. */
export async function applyTaking(
  { api, settings }: Session,
  found: Found,
  body: KubeObject,
  { onTakeover, ...options }: WriteOptions & { onTakeover: (note: Note) => void },
): Promise<LiveObject> {
  try {
    return await api.apply(found.ref, body, options)
  } catch (error) {
    if (!isConflict(error)) throw error
    const foreign = conflictsOf(error).filter(
      ({ manager }) => !isOurPredecessor(manager, found.before),
    )
    const refused = foreign.filter((conflict) => !mayTake(conflict, settings))
    if (refused.length > 0 || error.causes.length === 0) {
      throw new ProblemError({
        ...noteOf(found, refused, (fields, owners) => `would change ${fields}, owned by ${owners}`),
        ...(refused.length === 0 && { message: error.message }),
        reason: 'FieldConflict',
        next: 'remove the field from the manifest, or stop its owner from managing it and set `force-conflicts: always` once.',
      })
    }
    if (foreign.length > 0) {
      onTakeover(noteOf(found, foreign, (fields, owners) => `takes ${fields} over from ${owners}`))
    }
    return api.apply(found.ref, body, { ...options, force: true })
  }
}

/** If the manifest is valid, but not once it is merged with another's fields: two kinds of probe. */
export function clashOf({ causes }: ApiError, found: Found): Problem | undefined {
  const cause = causes.find(({ message }) =>
    /more than (1|one)|Duplicate|specified when/.test(message),
  )
  const owners = managedFieldsOf(found.before)
    .filter((entry) => !isOurApply(entry) && !entry.subresource && entry.fieldsV1?.['f:spec'])
    .map(({ manager }) => manager)
  if (!cause || owners.length === 0) return undefined
  return {
    ...about(found, parseFieldPath(cause.field, found.manifest.object)),
    reason: 'FieldConflict',
    message: `it clashes with a live field that is not in the manifest, set by ${formatList(owners, 3)}`,
    detail: `${cause.field}: ${cause.message}`,
    next: 'make the same change once with `kubectl edit`, removing the old field, then deploy again.',
  }
}

function conflictsOf({ causes }: ApiError): Conflict[] {
  return causes.map(({ field, message }) => ({
    field,
    manager: /"([^"]*)"/.exec(message)?.[1] ?? message,
  }))
}

function isOurPredecessor(manager: string, live?: LiveObject): boolean {
  if (manager === FIELD_MANAGER) return true
  if (!live || managedFieldsOf(live).some(isOurApply)) return false
  return managedFieldsOf(live).some(
    (entry) => entry.manager === manager && isClientSide(entry, live),
  )
}

export function mayTake(
  { field, manager }: Conflict,
  { forceConflicts }: Pick<Settings, 'forceConflicts'>,
): boolean {
  if (forceConflicts !== 'kubectl') return forceConflicts === 'always'
  // We never send the count of a workload that is autoscaled, so this autoscaler is gone.
  const orphaned = manager === 'kube-controller-manager' && field === '.spec.replicas'
  return /^kubectl($|-)|^before-first-apply$/.test(manager) || orphaned
}

function noteOf(
  found: Found,
  conflicts: readonly Conflict[],
  phrase: (fields: string, owners: string) => string,
): Note {
  const distinct = (pick: (conflict: Conflict) => string): string =>
    formatList([...new Set(conflicts.map(pick))], 3)
  return {
    ...about(found, parseFieldPath(conflicts[0]?.field ?? '', found.manifest.object)),
    message: phrase(
      distinct(({ field }) => field.slice(1)),
      distinct(({ manager }) => manager),
    ),
  }
}
