// Finds out what updating an existing object would do. This is the comparison of a manifest with the
// cluster: both sides are values that the server has normalized.
import { isDeepStrictEqual } from 'node:util'
import { staleStrategyField } from '../../apply/adoption.js'
import { applyResolvingConflicts } from '../../apply/conflicts.js'
import { hasSameContent } from '../../apply/content.js'
import { withEmptyFields } from '../../apply/emptied-fields.js'
import { withAtomicStamp } from '../../apply/stamps.js'
import { prepareUpdate, type Update } from '../../apply/update.js'
import type { Api } from '../../cluster/api.js'
import { ApiError, ignoreCodes } from '../../cluster/api-error.js'
import { digMap } from '../../model/json.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import {
  isOurApply,
  managedFieldsOf,
  ourFields,
  withManagedFields,
} from '../../ownership/field-managers.js'
import { union } from '../../ownership/field-set.js'
import type { Change, DesiredObject } from '../../plan/plan.js'
import { findRemainingExtraFields, previewAdoption, type Removal } from './leftovers.js'
import {
  describeExtraFields,
  describeRemovals,
  describeUncertainValues,
} from './ownership-warnings.js'
import { previewRejectedMerge } from './rejected-merge.js'
import { type DryRunContext, dryRunReplace, type RequestCallbacks } from './requests.js'

const MAX_REREADS = 2

export interface UpdatePreview extends Removal {
  update: Update
  /** The result of the apply alone, without the adoption that comes before it. */
  merged: LiveObject
  isChanged: boolean
  /** Warnings about the fields that the apply takes from other managers. */
  takeovers: Note[]
  /** Warnings about what stays different from the manifest. */
  differences: Note[]
}

/** Returns undefined if the object has been deleted since the snapshot. */
export async function dryRunUpdate(
  context: DryRunContext,
  object: DesiredObject,
  before: LiveObject,
  callbacks: RequestCallbacks,
): Promise<Change | undefined> {
  const result = await previewUpdate(context, object, before, callbacks)
  if (!result) return undefined
  const { update, merged, preview, unremovableFields, isChanged, takeovers, differences } = result
  const { live, adoption, adopted, controllerValues } = update
  // `merged` does not show what we will own if it is not the result of an apply.
  const writtenFields = union(ourFields(merged), ourFields(adopted))
  return {
    ...object,
    before: live,
    desired: withAtomicStamp(object.desired, preview, writtenFields, controllerValues),
    action: isChanged ? 'Configured' : 'Unchanged',
    needsWrite: isChanged || adoption !== undefined || changesOwnershipOrStamps(live, merged),
    preview,
    unremovableFields,
    hasTakeover: takeovers.length > 0,
    warnings: [...takeovers, ...describeRemovals(object, update, preview), ...differences],
  }
}

/** Reads the object again if it has changed since `before`. Returns undefined if it is gone. */
export async function previewUpdate(
  context: DryRunContext,
  object: DesiredObject,
  before: LiveObject,
  callbacks: RequestCallbacks,
  rereadsLeft = MAX_REREADS,
): Promise<UpdatePreview | undefined> {
  const { api, settings } = context
  const startAgain = (live?: LiveObject): Promise<UpdatePreview | undefined> | undefined =>
    live && previewUpdate(context, object, live, callbacks, rereadsLeft - 1)

  const takeovers = new Map<string, Note>()
  const firstUpdate = prepareUpdate({ ...object, unremovableFields: [] }, before, settings)
  const merged = await dryRunMerge(context, object, firstUpdate, {
    ...callbacks,
    // The server would also warn about a container that the adoption removes, such as for its ports.
    ...(firstUpdate.adoption?.leftovers.some(({ keys }) => keys.at(-2) === 'f:containers') && {
      onWarning: undefined,
    }),
    onTakeover: (note) => takeovers.set(note.message, note),
  }).catch((error: unknown) => previewRejectedMerge(api, object, firstUpdate, error, callbacks))

  // The first apply to an object without `managedFields` shows who the server says owns its fields.
  const assumedOwners = managedFieldsOf(merged).filter((entry) => !isOurApply(entry))
  if (managedFieldsOf(before).length === 0 && assumedOwners.length > 0) {
    return startAgain(withManagedFields(before, assumedOwners))
  }

  const { preview, unremovableFields } = await previewAdoption(api, object, firstUpdate, merged)
  const isChanged = !hasSameContent(before, preview)
  const isSnapshotStale = merged.metadata.resourceVersion !== before.metadata.resourceVersion
  if (isChanged && isSnapshotStale && rereadsLeft > 0) {
    // A controller may have made the difference, between the snapshot and the dry run.
    const live = await api.get(object.ref)
    if (!live || !hasSameContent(live, before)) return startAgain(live)
  }

  const update =
    unremovableFields.length > 0
      ? prepareUpdate({ ...object, unremovableFields }, before, settings)
      : firstUpdate
  const removal = { preview, unremovableFields }
  const remaining = await findRemainingExtraFields(api, object, update, removal)
  const differences = [
    ...describeExtraFields(object, before, remaining.extraFields, remaining.unremovableFields),
    ...describeUncertainValues(object, update),
  ]
  return { ...removal, update, merged, isChanged, takeovers: [...takeovers.values()], differences }
}

async function dryRunMerge(
  context: DryRunContext,
  object: DesiredObject,
  update: Update,
  options: RequestCallbacks & { onTakeover: (warning: Note) => void },
): Promise<LiveObject> {
  const { body, live } = update
  const send = (sent: KubeObject): Promise<LiveObject> =>
    applyResolvingConflicts(
      context,
      object,
      { ...update, body: sent },
      { ...options, dryRun: true },
    )

  const field = staleStrategyField(body, live)
  if (!field) return dryRunEmptying(context.api, object, update, await send(body))
  // Switching away from RollingUpdate is valid only after an adoption, which is a write. So the dry
  // run keeps the live strategy, and validates everything else.
  const [merged] = await Promise.all([
    send(withSpecField(body, field, live)),
    // The server reports conflicts on the strategy before it rejects the switch as invalid.
    send(body).catch(ignoreCodes(422)),
  ])
  return withSpecField(merged, field, body)
}

/** Adds the effect of the patch that follows the apply, if there is one. */
async function dryRunEmptying(
  api: Api,
  { ref }: DesiredObject,
  { live, emptiedFields }: Update,
  merged: LiveObject,
): Promise<LiveObject> {
  if (emptiedFields.length === 0) return merged
  const emptied = await dryRunReplace(api, ref, live, withEmptyFields(merged, emptiedFields))
  if (emptied instanceof ApiError) throw emptied
  return withManagedFields(emptied, managedFieldsOf(merged))
}

function withSpecField<T extends KubeObject>(object: T, field: string, source: KubeObject): T {
  return { ...object, spec: { ...digMap(object, 'spec'), [field]: digMap(source, 'spec', field) } }
}

function changesOwnershipOrStamps(before: LiveObject, merged: LiveObject): boolean {
  return (
    !isDeepStrictEqual(ourFields(before), ourFields(merged)) ||
    !isDeepStrictEqual(before.metadata.annotations, merged.metadata.annotations)
  )
}
