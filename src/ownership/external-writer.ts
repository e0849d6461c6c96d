// Tells whether an object is still as this run applied it.
import { isDeepStrictEqual } from 'node:util'
import { FIELD_MANAGER } from '../cluster/api.js'
import { parseDuration } from '../model/duration.js'
import { dig, digList, digString, isMap } from '../model/json.js'
import { podSpecPath } from '../model/kinds.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { isSameQuantity } from '../model/quantity.js'
import { acceptsAdditions } from './atomic-stamp.js'
import { withoutAdditions } from './controller-values.js'
import { type FieldKeys, keysInNamedItem, valueAt } from './field-keys.js'
import { findWritersSince, ourFields } from './field-managers.js'
import { leavesOf } from './field-set.js'
import { isBookkeeping } from './leftovers.js'
import { isPlaceholder } from './placeholders.js'
import { isHelm, isKubectl, isOperator } from './roles.js'
import { hasSameStablePayload, withoutVolatileFields } from './volatile-fields.js'

/**
 * If `live` is no longer what this run applied, returns who changed it, worded for a message.
 * Scaling, what a controller adds or fills in, and values that the object's operator only spells
 * differently do not count as changes.
 */
export function findExternalWriter(applied: LiveObject, live: LiveObject): string | undefined {
  if (applied.metadata.uid !== live.metadata.uid) return 'someone who deleted and recreated it'
  // A write that only removes a field adds no managedFields entry, so this can be empty.
  const writers = findWritersSince(applied, live)
  const nonOperators = writers.filter((name) => isDeployTool(name) || !isOperator(name, live))
  const mayBeNormalized = writers.length > 0 && nonOperators.length === 0
  // A controller may change or remove what it had added before.
  const versions = [applied, withoutAdditions(applied, applied), live].map(withoutVolatileFields)

  const hasChanged = (keys: FieldKeys): boolean => {
    const [appliedValue, ourValue, liveValue] = versions.map((version) => valueAt(version, keys))
    if (isDeepStrictEqual(appliedValue, liveValue) || ourValue === undefined) return false
    if (isBookkeeping(keys) || isPlaceholder(applied, keys)) return false
    return !includesValue(ourValue, liveValue, {
      allowAdditions: writers.length > 0 && (acceptsAdditions(applied, keys) || isMap(ourValue)),
      allowRespelling: mayBeNormalized && keys[0] === 'f:spec',
    })
  }
  const isSuperseded =
    [...leavesOf(ourFields(applied)), ...imageFieldsOf(applied)].some(hasChanged) ||
    (writers.some(isDeployTool) && !hasSameStablePayload(applied, live))
  if (!isSuperseded) return undefined
  const writer = nonOperators[0] ?? writers[0] ?? 'someone else'
  return writer === FIELD_MANAGER ? 'another deploy' : writer
}

function isDeployTool(manager: string): boolean {
  return manager === FIELD_MANAGER || isKubectl(manager) || isHelm(manager)
}

/** `mode: watch` also watches objects in which we own no field. Their images still have to stay. */
function imageFieldsOf(object: KubeObject): FieldKeys[] {
  const path = podSpecPath(object)
  if (!path) return []
  return digList(object, ...path, 'containers').map((container) =>
    keysInNamedItem([...path, 'containers'], digString(container, 'name'), 'image'),
  )
}

interface Tolerance {
  allowAdditions: boolean
  allowRespelling: boolean
}

function includesValue(applied: unknown, live: unknown, tolerance: Tolerance): boolean {
  if (Array.isArray(applied)) {
    const items = digList(live)
    return tolerance.allowAdditions
      ? applied.every((item) => items.some((other) => includesValue(item, other, tolerance)))
      : applied.length === items.length &&
          applied.every((item, index) => includesValue(item, items[index], tolerance))
  }
  if (isMap(applied)) {
    const hasAdditions = Object.keys(live ?? {}).some((key) => !(key in applied))
    return (
      (tolerance.allowAdditions || !hasAdditions) &&
      Object.entries(applied).every(([key, child]) =>
        includesValue(child, dig(live, key), tolerance),
      )
    )
  }
  // An empty string is left for others to set.
  return (
    applied === live || applied === '' || (tolerance.allowRespelling && isRespelled(applied, live))
  )
}

/** When an operator saves the whole object, it drops `false` and `0`, and `1h` becomes `1h0m0s`. */
function isRespelled(applied: unknown, live: unknown): boolean {
  if (live === undefined || live === null) return !applied
  const [oldText = '', newText = ''] = [applied, live].map((value) => String(value).toLowerCase())
  const duration = parseDuration(oldText)
  return (
    oldText === newText ||
    isSameQuantity(applied, live) ||
    (duration !== undefined && duration === parseDuration(newText))
  )
}
