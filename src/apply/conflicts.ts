// Decides which field conflicts to force, according to the `force-conflicts` input.
import { isDeepStrictEqual } from 'node:util'
import { type Api, FIELD_MANAGER, type WriteOptions } from '../cluster/api.js'
import { ApiError, ignoreCodes } from '../cluster/api-error.js'
import { CHANGE_CAUSE, STAMP_PREFIX } from '../model/annotations.js'
import { parseFieldPath } from '../model/field-path.js'
import { dig } from '../model/json.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { type Note, type ObjectLocation, ProblemError } from '../model/problem.js'
import { isSameQuantity } from '../model/quantity.js'
import { formatList } from '../model/text.js'
import { formatField, valueAt } from '../ownership/field-keys.js'
import { fieldsOfAll, managedFieldsOf, wasAppliedByUs } from '../ownership/field-managers.js'
import { findField } from '../ownership/field-set.js'
import { isClientSideApply, isHelm, isKubectl } from '../ownership/roles.js'
import { locationOf, type ObjectSnapshot } from '../plan/plan.js'
import type { ConflictPolicy } from './adoption.js'
import { takesOverFromHelm } from './helm-ownership.js'
import type { Update } from './update.js'

/** A field that an apply would change, and that another manager owns. */
interface Conflict {
  /** For example, `spec.ports[port=80,protocol="TCP"].name`. */
  field: string
  manager: string
  /** The manager set the field through the scale subresource. */
  isFromScaling?: boolean
}

/**
 * Applies the update's body, first without forcing, so that the server lists any conflicts. If the
 * policy allows all of them, applies it again with force. Otherwise throws a `FieldConflict` problem.
 */
export async function applyResolvingConflicts(
  { api, settings }: { api: Api; settings: ConflictPolicy },
  object: ObjectSnapshot,
  update: Update,
  { onTakeover, ...options }: WriteOptions & { onTakeover: (warning: Note) => void },
): Promise<LiveObject> {
  const { ref, autoscaled } = object
  const { body, live } = update
  try {
    return await api.apply(ref, body, options)
  } catch (error) {
    const isConflict = error instanceof ApiError && error.reason === 'FieldConflict'
    if (!isConflict || error.causes.length === 0) throw error
    const replacesHelm = takesOverFromHelm(live, body, settings)
    const foreign = conflictsOf(error).filter(
      (conflict) =>
        !isExpected(conflict, object, update) && !(replacesHelm && isHelm(conflict.manager)),
    )
    // The server compares values before it normalizes them, so only its answer shows which are equal.
    const forced =
      foreign.length > 0
        ? await api
            .apply(ref, body, { ...options, dryRun: true, force: true })
            .catch(ignoreCodes(400, 403, 422))
        : undefined
    const conflicts = foreign.filter(({ field }) => !hasEqualValue(field, live, forced ?? body))

    const refused = conflicts.filter((conflict) => !mayForce(conflict, settings, autoscaled))
    if (refused.length > 0) {
      const { location, fields, owners } = summarize(object, refused)
      throw new ProblemError({
        ...location,
        message: `would change ${fields}, owned by ${owners}`,
        reason: 'FieldConflict',
        next: 'remove the field from the manifest, or stop its owner from managing it and set `force-conflicts: always` once.',
      })
    }
    if (conflicts.length > 0) {
      const { location, fields, owners } = summarize(object, conflicts)
      onTakeover({ ...location, message: `takes ${fields} over from ${owners}` })
    }
    return forced && options.dryRun ? forced : api.apply(ref, body, { ...options, force: true })
  }
}

export function mayForce(
  { field, manager, isFromScaling }: Conflict,
  { forceConflicts }: ConflictPolicy,
  autoscaled: boolean | undefined,
): boolean {
  if (isKubectl(manager)) return forceConflicts !== 'never'
  // Entries from before Kubernetes 1.22 do not name their subresource.
  const isAutoscaler =
    isFromScaling === true || (manager === 'kube-controller-manager' && field === 'spec.replicas')
  const isDeletedAutoscaler = isAutoscaler && autoscaled !== true
  return forceConflicts === 'always' || isDeletedAutoscaler
}

function conflictsOf({ causes }: ApiError): Conflict[] {
  // A message reads: conflict with "NAME" with subresource "scale" using apps/v1
  return causes.map(({ field, message }) => ({
    field: field.replace(/^\./, ''),
    manager: /"([^"]*)"/.exec(message)?.[1] ?? message,
    isFromScaling: message.includes(' with subresource "scale"'),
  }))
}

/** Whether forcing the conflict takes nothing away from anyone, so that it needs no warning. */
function isExpected(
  { field, manager }: Conflict,
  { manifest }: ObjectSnapshot,
  { live, controllerValues }: Update,
): boolean {
  // `kubectl rollout undo` copies our stamps from an earlier revision, and becomes their owner.
  const isStamp =
    field.startsWith(`metadata.annotations.${STAMP_PREFIX}`) ||
    (field === `metadata.annotations.${CHANGE_CAUSE}` &&
      !manifest.object.metadata.annotations?.[CHANGE_CAUSE])
  const keepsAdditions = controllerValues.some(
    (value) => !value.isConflict && formatField(value.keys) === field,
  )
  // Our first deploy replaces a client-side `kubectl apply`.
  const isReplacedByUs =
    !wasAppliedByUs(live) &&
    managedFieldsOf(live).some(
      (entry) => entry.manager === manager && isClientSideApply(entry, live),
    )
  return manager === FIELD_MANAGER || isStamp || keepsAdditions || isReplacedByUs
}

function hasEqualValue(field: string, live: KubeObject, applied: KubeObject): boolean {
  const keys = findField(fieldsOfAll(managedFieldsOf(live)), field)
  const [oldValue, newValue] = [live, applied].map((object) =>
    // An object without `managedFields` has conflicts too.
    keys ? valueAt(object, keys) : dig(object, ...parseFieldPath(field, object)),
  )
  // Quantities are compared here too, for when the forced dry run was rejected.
  return (
    isDeepStrictEqual(oldValue, newValue) ||
    (field.includes('.resources.') && isSameQuantity(oldValue, newValue))
  )
}

function summarize(
  object: ObjectSnapshot,
  conflicts: readonly Conflict[],
): { location: ObjectLocation; fields: string; owners: string } {
  const listOf = (key: 'field' | 'manager'): string =>
    formatList([...new Set(conflicts.map((conflict) => conflict[key]))], 3)
  const path = parseFieldPath(conflicts[0]?.field ?? '', object.manifest.object)
  return { location: locationOf(object, path), fields: listOf('field'), owners: listOf('manager') }
}
