// The warnings about fields that are in the cluster but not in the manifest. They never show a value.
import { isDeepStrictEqual } from 'node:util'
import { planAdoption } from '../../apply/adoption.js'
import type { Update } from '../../apply/update.js'
import { parseFieldPath } from '../../model/field-path.js'
import { groupBy } from '../../model/group-by.js'
import type { KubeObject } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { type FieldKeys, formatField, valueAt } from '../../ownership/field-keys.js'
import { wasAppliedByUs } from '../../ownership/field-managers.js'
import { isBookkeeping } from '../../ownership/leftovers.js'
import { isKubectlApply } from '../../ownership/roles.js'
import { type DesiredObject, locationOf } from '../../plan/plan.js'
import type { ExtraField } from './extra-fields.js'

const MAX_FIELDS_IN_MESSAGE = 3

/** Names the fields that stay different from the manifest, with one warning for each owner. */
export function describeExtraFields(
  object: DesiredObject,
  live: KubeObject,
  extraFields: readonly ExtraField[],
  unremovableFields: readonly string[] = [],
): Note[] {
  if (extraFields.length === 0) return []
  const forced = planAdoption(object.desired, live, { forceConflicts: 'always' })
  const removedIfForced = forced?.leftovers.map(({ keys }) => formatField(keys)) ?? []
  const remedyOf = ({ keys, owner }: ExtraField): string => {
    const field = formatField(keys)
    if (!owner) {
      return 'set it in the manifest, or delete the object and deploy again to get the default.'
    }
    if (unremovableFields.includes(field)) {
      return 'add it to the manifest. The API server does not allow removing it from this object.'
    }
    return removedIfForced.includes(field)
      ? `if ${owner.manager} no longer deploys this object, set \`force-conflicts: always\` once to remove it.`
      : 'add it to the manifest, or remove it with `kubectl edit`.'
  }
  const groups = groupBy(extraFields, (field) => [
    `${field.owner?.manager ?? ''} ${remedyOf(field)}`,
  ])
  return [...groups.values()].flatMap((group) => {
    const [first] = group
    if (!first) return []
    const [is, stays, itIs] =
      group.length > 1 ? ['are', 'stay', 'they are'] : ['is', 'stays', 'it is']
    const cause = first.owner ? `owned by ${first.owner.manager}` : 'kept by the API server'
    return noteAbout(
      object,
      group,
      remedyOf(first),
      (fields) => `${fields} ${is} not in the manifest, and ${stays}: ${itIs} ${cause}`,
    )
  })
}

/** Names what the adoption removes. The first deploy after `kubectl apply` removes just what kubectl would. */
export function describeRemovals(
  object: DesiredObject,
  { live, adoption }: Update,
  preview: KubeObject,
): Note[] {
  const isFirstDeploy = !wasAppliedByUs(live)
  const removed = (adoption?.leftovers ?? []).filter(({ keys, owner: { manager } }) => {
    const isExpected = isFirstDeploy && isKubectlApply(manager)
    // A default is removed and set again.
    const comesBack = isDeepStrictEqual(valueAt(live, keys), valueAt(preview, keys))
    return !isExpected && !comesBack && !isBookkeeping(keys)
  })
  return [...groupBy(removed, ({ owner }) => [owner.manager])].map(([manager, group]) => {
    const author = manager === 'kubectl-client-side-apply' ? 'kubectl apply' : manager
    return noteAbout(object, group, undefined, (fields) => `removes ${fields}, added by ${author}`)
  })
}

/** Names extra values in an atomic field that are kept without proof that its controller added them. */
export function describeUncertainValues(object: DesiredObject, update: Update): Note[] {
  return update.controllerValues
    .filter(({ isUncertain }) => isUncertain)
    .map((value) =>
      noteAbout(
        object,
        [value],
        'add them to the manifest if a controller needs them, or else remove them with `kubectl edit`.',
        (field) =>
          `${field} has values that are not in the manifest, and they stay: they may have been added by ${value.controller ?? 'a controller'}`,
      ),
    )
}

function noteAbout(
  object: DesiredObject,
  fields: readonly { keys: FieldKeys }[],
  next: string | undefined,
  formatMessage: (fields: string) => string,
): Note {
  const names = [...new Set(fields.map(({ keys }) => formatField(keys)))]
  return {
    ...locationOf(object, parseFieldPath(names[0] ?? '', object.manifest.object)),
    message: formatMessage(formatList(names, MAX_FIELDS_IN_MESSAGE)),
    detail: names.slice(MAX_FIELDS_IN_MESSAGE).join('\n') || undefined,
    next,
  }
}
