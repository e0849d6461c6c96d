import { isOurApply, managedFieldsOf } from '../../ownership/managers.js'
import { dig, digMap, digString } from '../../model/json.js'
import { podSpecPath } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import { heirsOf, type Policy } from './adoption.js'

const SPELLINGS = ['serviceAccountName', 'serviceAccount']

/**
 * The server keeps a pod's account under two names, and fills in either from the other. So one that
 * is merely left out comes back, and has to be overwritten under both.
 */
export function withAccount(
  object: KubeObject,
  live: KubeObject | undefined,
  policy: Policy,
): KubeObject {
  const path = podSpecPath(object)
  if (!path || object.kind === 'Pod' || dig(object, ...path, 'serviceAccountName')) return object
  const wanted = digString(object, ...path, 'serviceAccount') ?? ''
  if (wanted === (digString(live, ...path, 'serviceAccountName') ?? wanted)) return object

  const owners = managedFieldsOf(live).filter(({ fieldsV1 }) =>
    SPELLINGS.some((name) => dig(fieldsV1, ...[...path, name].map((key) => `f:${key}`))),
  )
  const heirs = heirsOf(live, policy)
  const isOursAlone = owners.every((owner) => isOurApply(owner) || heirs.includes(owner))
  if (owners.length === 0 || !isOursAlone) return object
  const copy = structuredClone(object)
  for (const name of SPELLINGS) digMap(copy, ...path)[name] = wanted
  return copy
}
