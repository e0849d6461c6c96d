// The server can reject the apply of a valid manifest because of what the live object holds. For
// example, the manifest has an `httpGet` probe, and another manager owns a `tcpSocket` in that probe.
import { isCausedByOldApiVersion } from '../../apply/api-versions.js'
import { withEmptyFields } from '../../apply/emptied-fields.js'
import type { Update } from '../../apply/update.js'
import type { Api } from '../../cluster/api.js'
import { ApiError, hasCode } from '../../cluster/api-error.js'
import { parseFieldPath } from '../../model/field-path.js'
import type { KubeObject, LiveObject, ManagedFieldsEntry } from '../../model/object.js'
import { type Problem, ProblemError } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { formatField, valueAt, withValueAt, withValuesOf } from '../../ownership/field-keys.js'
import {
  fieldsOfAll,
  isOurApply,
  managedFieldsOf,
  ownersOf,
} from '../../ownership/field-managers.js'
import { extractFields } from '../../ownership/field-set.js'
import { findLeftovers, type Leftover } from '../../ownership/leftovers.js'
import { roleOf } from '../../ownership/roles.js'
import { type DesiredObject, isKind, locationOf } from '../../plan/plan.js'
import { dryRunReplace, type RequestCallbacks } from './requests.js'
import { findServerKeptValues } from './server-kept.js'

/**
 * Returns what the object would become if the write can avoid `error`, by adopting fields or by
 * migrating API versions. Otherwise throws, and names the owner of a leftover field that is to blame.
 */
export async function previewRejectedMerge(
  api: Api,
  object: DesiredObject,
  update: Update,
  error: unknown,
  { expects }: RequestCallbacks,
): Promise<LiveObject> {
  if (!(error instanceof ApiError)) throw error
  const { live, adopted, adoption, body } = update
  const needsMigration = isCausedByOldApiVersion(error, live)
  const isInvalid = hasCode(error, 422) && error.reason === 'InvalidManifest'
  const leftoversOf = (entry: ManagedFieldsEntry): Leftover[] =>
    findLeftovers(live, body, entry, {})
  const owners = managedFieldsOf(adopted).filter(
    (entry) => !isOurApply(entry) && leftoversOf(entry).length > 0,
  )
  const writeMayHelp = needsMigration || (adoption?.leftovers.length ?? 0) > 0
  if (!(needsMigration || isInvalid) || (!writeMayHelp && owners.length === 0)) throw error

  const serverKept = findServerKeptValues(body, live)
    .map(({ keys }) => keys)
    .filter((keys) => ownersOf(adopted, keys).length === 0)
  const start = withValuesOf(withEmptyFields(body, update.emptiedFields), live, serverKept)
  const replaceKeeping = (kept: readonly ManagedFieldsEntry[]): Promise<LiveObject | ApiError> =>
    dryRunReplace(
      api,
      object.ref,
      live,
      withLeftovers(start, live, kept, kept.flatMap(leftoversOf)),
    )
  const withAll = await replaceKeeping(owners)
  if (!(withAll instanceof ApiError)) {
    if (writeMayHelp) return withAll
    throw error
  }
  // Without the adopted fields, the server's answer has only the errors that would remain.
  const remaining = needsMigration || withAll.reason === 'InvalidManifest' ? withAll : error
  if (expects?.(remaining)) throw remaining

  const [withNone, ...withoutEach] = await Promise.all([
    replaceKeeping([]),
    ...owners.map((owner) => replaceKeeping(owners.filter((other) => other !== owner))),
  ])
  const culprit = owners.find((_, index) => !(withoutEach[index] instanceof ApiError))
  if (!culprit && withNone instanceof ApiError) throw remaining
  const leftovers = (culprit ? [culprit] : owners).flatMap(leftoversOf)
  throw new ProblemError(leftoverProblem(object, live, leftovers, withAll))
}

/** Adds leftovers to `body`, with only the parts of them that `owners` own. */
function withLeftovers(
  body: KubeObject,
  live: KubeObject,
  owners: readonly ManagedFieldsEntry[],
  leftovers: readonly Leftover[],
): KubeObject {
  const owned = extractFields(live, fieldsOfAll(owners))
  return leftovers.reduce(
    (object, { keys }) => withValueAt(object, keys, valueAt(owned, keys)),
    body,
  )
}

function leftoverProblem(
  object: DesiredObject,
  live: LiveObject,
  leftovers: readonly Leftover[],
  { causes: [cause], message }: ApiError,
): Problem {
  const closest = closestTo(cause?.field ?? '', leftovers)
  const listOf = (pick: (leftover: Leftover) => string): string =>
    formatList([...new Set(closest.map(pick))], 3)
  const owners = listOf(({ owner }) => owner.manager)
  const isAdoptable = closest.every(
    ({ owner }) => roleOf(owner, live, object.desired) === 'deploy-tool',
  )
  // The server's message can quote a value.
  const reason = isKind(object, 'Secret')
    ? undefined
    : cause
      ? `${cause.field}: ${cause.message}`
      : message
  return {
    ...locationOf(object, parseFieldPath(cause?.field ?? '', object.manifest.object)),
    reason: 'FieldConflict',
    message: `it conflicts with ${listOf(({ keys }) => formatField(keys))}, which is not in the manifest and was set by ${owners}`,
    detail: reason,
    next: isAdoptable
      ? `if ${owners} no longer deploys this object, set \`force-conflicts: always\` once to remove that field.`
      : 'make the same change once with `kubectl edit`, removing the old field, then deploy again.',
  }
}

/** Returns the leftovers whose paths share the most with the rejected field. List items all count as equal. */
function closestTo(field: string, leftovers: readonly Leftover[]): Leftover[] {
  const namesIn = (path: string): string[] => path.replace(/\[.*?\]/g, '').split('.')
  const rejected = namesIn(field)
  const scores = leftovers.map(({ keys }) => {
    const names = namesIn(formatField(keys))
    const firstDifference = names.findIndex((name, index) => name !== rejected[index])
    return firstDifference < 0 ? names.length : firstDifference
  })
  return leftovers.filter((_, index) => scores[index] === Math.max(...scores))
}
