import { dig, digMap, digString } from '../model/json.js'
import { podSpecPath } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'
import { isOurApply, managedFieldsOf } from '../ownership/field-managers.js'
import { type ConflictPolicy, previousManagersOf } from './adoption.js'

const SERVICE_ACCOUNT_FIELDS = ['serviceAccountName', 'serviceAccount']

/**
 * Makes removing `serviceAccountName` from a manifest take effect. The API server also stores the
 * name in the deprecated `serviceAccount` field, and fills in either field from the other. So a
 * name that is only omitted comes back, and both fields have to be overwritten.
 */
export function withExplicitServiceAccount(
  object: KubeObject,
  live: KubeObject | undefined,
  policy: ConflictPolicy,
): KubeObject {
  const path = podSpecPath(object)
  if (!path || object.kind === 'Pod' || dig(object, ...path, 'serviceAccountName')) return object
  const desiredName = digString(object, ...path, 'serviceAccount') ?? ''
  const liveName = digString(live, ...path, 'serviceAccountName')
  if (liveName === undefined || liveName === desiredName) return object

  const owners = managedFieldsOf(live).filter(({ fieldsV1 }) =>
    SERVICE_ACCOUNT_FIELDS.some((field) =>
      dig(fieldsV1, ...[...path, field].map((key) => `f:${key}`)),
    ),
  )
  const previousManagers = previousManagersOf(live, policy)
  const hasOtherOwner = owners.some(
    (owner) => !isOurApply(owner) && !previousManagers.includes(owner),
  )
  if (owners.length === 0 || hasOtherOwner) return object
  const copy = structuredClone(object)
  for (const field of SERVICE_ACCOUNT_FIELDS) digMap(copy, ...path)[field] = desiredName
  return copy
}
