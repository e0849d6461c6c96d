import { isDeepStrictEqual } from 'node:util'
import {
  adoptedManagedFields,
  type ConflictPolicy,
  previousManagersOf,
  simulateAdoption,
  staleStrategyField,
} from '../apply/adoption.js'
import { applyResolvingConflicts, findMergeConflict } from '../apply/conflicts.js'
import { hasSameContent } from '../apply/content.js'
import { ownedPvcReader } from '../apply/owned-pvcs.js'
import { findDataProtection } from '../apply/protection.js'
import { UNKNOWN_FIELD } from '../apply/rejection.js'
import { withLiveReplicas } from '../apply/replicas.js'
import { withExplicitServiceAccount } from '../apply/service-account.js'
import { isSuspendedByFailedRun } from '../apply/suspended-job.js'
import type { Api, WriteOptions } from '../cluster/api.js'
import { ApiError, hasCode, ignoreCodes } from '../cluster/api-error.js'
import { formatFieldPath } from '../manifests/field-path.js'
import { digMap } from '../model/json.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import type { Action } from '../model/outcome.js'
import { type Change, type DesiredObject, locationOf } from '../plan/plan.js'
import { type Note, ProblemError } from '../model/problem.js'
import { formatList } from '../model/text.js'
import { findRemovedPaths } from '../ownership/field-set.js'
import { isOurApply, managedFieldsOf, ourFields } from '../ownership/field-managers.js'

export interface DryRunContext {
  api: Api
  settings: ConflictPolicy
}

type RequestHooks = Pick<WriteOptions, 'expects' | 'onWarning'>

const MAX_REREADS = 2

/** Has the server validate one object, and returns what applying it would do. Throws if it is rejected. */
export async function dryRun(
  context: DryRunContext,
  object: DesiredObject,
  hooks: RequestHooks,
): Promise<Change> {
  const { before, manifest } = object
  const { recreate } = manifest.directives
  const validateAsNew = (): Promise<void> => dryRunCreate(context.api, object, hooks)
  const withoutPreview = async (action: Action): Promise<Change> => {
    await validateAsNew()
    return { ...object, action, needsWrite: true, takeovers: [] }
  }
  const planRecreation = async (live: LiveObject): Promise<Change> => {
    const [ownedPvcs, change] = await Promise.all([
      ownedPvcReader(context.api)(live),
      withoutPreview('Recreated'),
    ])
    const protection = findDataProtection({ live, manifest: manifest.object, ownedPvcs })
    if (!protection) return change
    throw new ProblemError({
      ...locationOf(object, ['metadata', 'annotations', 'kube-rollout/recreate']),
      reason: recreate === 'always' ? 'InvalidManifest' : 'ImmutableField',
      message: `recreating it would delete ${protection.data}`,
      detail: protection.optOut && `In the cluster, ${protection.optOut}.`,
      next: `if that data may be deleted, ${protection.optOut ? 'remove that annotation, and' : 'also'} annotate it \`kube-rollout/prune: "true"\`.`,
    })
  }

  if (before && recreate === 'always') return planRecreation(before)
  try {
    return await dryRunApply(context, object, hooks)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const mayRecreate = recreate !== undefined || isSuspendedByFailedRun(before)
    if (before && mayRecreate && error.reason === 'ImmutableField') return planRecreation(before)

    if (before && error.code === 422 && error.reason === 'InvalidManifest') {
      // Fields that were removed from the manifest stay until the object is adopted, which a dry
      // run cannot do. They may be incompatible with new fields, so validate the manifest alone.
      if (previousManagersOf(before, context.settings).length > 0) {
        return withoutPreview('Configured')
      }
      const mergeConflict = findMergeConflict(error, object)
      if (!mergeConflict) throw error
      // If the manifest is invalid on its own too, that is the error to report.
      await validateAsNew()
      throw new ProblemError(mergeConflict)
    }

    // An apply reports only the first unknown field, whereas a create reports them all.
    if (error.message.includes(UNKNOWN_FIELD) && !hooks.expects?.(error)) {
      await validateAsNew().catch((createError: unknown) => {
        // A create describes a value of the wrong type only in terms of Go types, which helps less.
        const isTypeError =
          hasCode(createError, 400) && !createError.message.includes('unknown field')
        if (!isTypeError) throw createError
      })
    }
    throw error
  }
}

async function dryRunApply(
  context: DryRunContext,
  object: DesiredObject,
  hooks: RequestHooks,
  rereadsLeft = MAX_REREADS,
): Promise<Change> {
  const { api, settings } = context
  const { before, desired, ref, autoscaled } = object
  const takeovers: Note[] = []
  const onTakeover = (note: Note): void => {
    if (!takeovers.some(({ message }) => message === note.message)) takeovers.push(note)
  }
  const send = (body: KubeObject): Promise<LiveObject> =>
    applyResolvingConflicts(context, object, body, { ...hooks, dryRun: true, onTakeover })

  const body = withExplicitServiceAccount(
    withLiveReplicas(desired, before, autoscaled),
    before,
    settings,
  )
  // Switching away from RollingUpdate is valid only after an adoption, which is a write. So the dry
  // run keeps the live strategy, and validates everything else.
  const strategyField = before && staleStrategyField(desired, before)
  const [result] = await Promise.all([
    send(withSpecField(body, strategyField, before)),
    // The server reports conflicts on the strategy before it rejects the switch as invalid.
    strategyField && send(body).catch(ignoreCodes(422)),
  ])
  if (!before) return { ...object, action: 'Created', needsWrite: true, preview: result, takeovers }

  const adopted = simulateAdoption(result, before, settings)
  const preview = withSpecField(adopted, strategyField, desired)
  const isChanged = !hasSameContent(before, preview)
  const isSnapshotStale = result.metadata.resourceVersion !== before.metadata.resourceVersion
  if (isChanged && isSnapshotStale && rereadsLeft > 0) {
    // A controller may have made the difference, between the snapshot and the dry run.
    const live = await api.get(ref)
    if (!live || !hasSameContent(live, before)) {
      return dryRunApply(context, { ...object, before: live }, hooks, rereadsLeft - 1)
    }
  }
  takeovers.push(...removalWarnings(object, result, adopted))
  const needsWrite =
    isChanged ||
    changesOwnershipOrStamps(before, result) ||
    adoptedManagedFields(desired, before, settings) !== undefined
  return {
    ...object,
    action: isChanged ? 'Configured' : 'Unchanged',
    needsWrite,
    preview,
    takeovers,
  }
}

/** Copies one field of the spec from `source`. Does nothing without a field. */
function withSpecField(
  object: KubeObject,
  field: string | undefined,
  source?: KubeObject,
): KubeObject {
  if (!field) return object
  return { ...object, spec: { ...digMap(object, 'spec'), [field]: digMap(source, 'spec', field) } }
}

/** A `kubectl apply` after our first deploy is a manual edit, so removing its fields needs a warning. */
function removalWarnings(object: DesiredObject, result: KubeObject, adopted: KubeObject): Note[] {
  const wasEdited = result !== adopted && managedFieldsOf(object.before).some(isOurApply)
  const removed = wasEdited ? findRemovedPaths(result, adopted).map(formatFieldPath) : []
  if (removed.length === 0) return []
  return [
    { ...locationOf(object), message: `removes ${formatList(removed, 3)}, added by kubectl apply` },
  ]
}

function changesOwnershipOrStamps(before: LiveObject, result: LiveObject): boolean {
  return (
    !isDeepStrictEqual(ourFields(before), ourFields(result)) ||
    !isDeepStrictEqual(before.metadata.annotations, result.metadata.annotations)
  )
}

/** Works for an existing object too, because the server validates a create before it checks the name. */
async function dryRunCreate(
  api: Api,
  { ref, desired }: DesiredObject,
  hooks: RequestHooks,
): Promise<void> {
  try {
    await api.create(ref, desired, { ...hooks, dryRun: true })
  } catch (error) {
    // The existing object still holds its name, its ports and its share of the quota.
    const isHeldByExisting =
      hasCode(error, 409) ||
      (hasCode(error, 403, 422) && /exceeded quota|already allocated/.test(error.message))
    if (!isHeldByExisting) throw error
  }
}
