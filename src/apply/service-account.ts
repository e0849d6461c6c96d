import { dig, digMap, digString } from '../model/json.js'
import { podSpecPath } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'
import { keysOfPath } from '../ownership/field-keys.js'
import { isOurApply, ownersOf } from '../ownership/field-managers.js'

const SERVICE_ACCOUNT_FIELDS = ['serviceAccountName', 'serviceAccount']

/**
 * Makes removing `serviceAccountName` from a manifest take effect. The API server also stores the
 * name in the deprecated `serviceAccount` field, and fills in either field from the other. So a
 * name that is only omitted comes back, and both fields have to be overwritten.
 */
export function withExplicitServiceAccount(object: KubeObject, live: KubeObject): KubeObject {
  const path = podSpecPath(object)
  if (!path || object.kind === 'Pod' || dig(object, ...path, 'serviceAccountName')) return object
  const desiredName = digString(object, ...path, 'serviceAccount') ?? ''
  const liveName = digString(live, ...path, 'serviceAccountName')
  if (liveName === undefined || liveName === desiredName) return object

  const owners = SERVICE_ACCOUNT_FIELDS.flatMap((field) =>
    ownersOf(live, keysOfPath([...path, field])),
  )
  if (owners.length === 0 || !owners.every(isOurApply)) return object
  const copy = structuredClone(object)
  for (const field of SERVICE_ACCOUNT_FIELDS) digMap(copy, ...path)[field] = desiredName
  return copy
}
