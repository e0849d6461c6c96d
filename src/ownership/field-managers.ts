import { isDeepStrictEqual } from 'node:util'
import { dig, digList, digString, isMap, type JsonMap } from '../model/json.js'
import { podSpecPath } from '../model/kinds.js'
import type { KubeObject, LiveObject, ManagedFieldsEntry } from '../model/object.js'
import { FIELD_MANAGER } from '../cluster/api.js'
import { extractFields, type FieldSet, union } from './field-set.js'

/** Fields that autoscalers, job queues and certificate injectors change in normal operation. */
const VOLATILE_FIELDS = ['replicas', 'suspend', 'caBundle']
const DEPLOY_TOOL_MANAGER = /^(kubectl|helm|kube-rollout)/

export function managedFieldsOf(object?: KubeObject): ManagedFieldsEntry[] {
  return object?.metadata.managedFields ?? []
}

/** Whether the entry records this tool's server-side apply of the object itself. */
export function isOurApply({ manager, operation, subresource }: ManagedFieldsEntry): boolean {
  return manager === FIELD_MANAGER && operation === 'Apply' && !subresource
}

/** Returns the fields that our last apply set and that no other field manager has taken over. */
export function ourFields(object?: KubeObject): FieldSet {
  return managedFieldsOf(object).find(isOurApply)?.fieldsV1 ?? {}
}

/** Returns an object's payload, such as `spec` or `data`: all but its type, metadata and status. */
export function payloadOf({ metadata, status, apiVersion, kind, ...payload }: KubeObject): JsonMap {
  return payload
}

/** Returns an object's payload without the volatile fields, such as `replicas`. */
export function stablePayloadOf(object: KubeObject): unknown {
  return withoutVolatileFields(payloadOf(object))
}

/** Whether two objects have equal payloads, ignoring the volatile fields. */
export function hasSameStablePayload(a: KubeObject, b: KubeObject): boolean {
  return isDeepStrictEqual(stablePayloadOf(a), stablePayloadOf(b))
}

/**
 * If `live` is no longer what this run applied, returns who changed it, worded for a message.
 * Scaling, fields that a controller adds, and values that the object's operator normalizes do not
 * count as changes.
 */
export function findExternalWriter(applied: LiveObject, live: LiveObject): string | undefined {
  if (applied.metadata.uid !== live.metadata.uid) return 'someone who deleted and recreated it'
  const writers = findWritersSince(applied, live)
  const isDeployTool = (manager: string): boolean => DEPLOY_TOOL_MANAGER.test(manager)
  const nonOperators = writers.filter((name) => isDeployTool(name) || !isOperator(name, live))
  // A write that only removes a field adds no managedFields entry, so `writers` can be empty.
  const onlyOperatorsWrote = writers.length > 0 && nonOperators.length === 0
  // The `.` keeps the set from being empty, which would select the whole object.
  const ownedFields = { '.': {}, ...ourFields(applied) }
  const [appliedValues, liveValues] = [applied, live].map((object) =>
    withoutVolatileFields(extractFields(object, ownedFields)),
  )
  const isSuperseded =
    (!onlyOperatorsWrote && !matchesAppliedValue(appliedValues, liveValues)) ||
    !isDeepStrictEqual(getImages(applied), getImages(live)) ||
    (writers.some(isDeployTool) && !hasSameStablePayload(applied, live))
  if (!isSuperseded) return undefined
  const writer = nonOperators[0] ?? writers[0] ?? 'someone else'
  return writer === FIELD_MANAGER ? 'another deploy' : writer
}

/** Returns `value`, with the live value of each volatile field that has changed since `applied`. */
export function withLiveVolatileFields(value: unknown, applied: unknown, live: unknown): unknown {
  const mergeChild = (child: unknown, key: string | number): unknown => {
    const [appliedChild, liveChild] = [dig(applied, key), dig(live, key)]
    if (key === 'data') return child
    if (!VOLATILE_FIELDS.includes(String(key))) {
      return withLiveVolatileFields(child, appliedChild, liveChild)
    }
    return isDeepStrictEqual(appliedChild, liveChild) ? child : (liveChild ?? child)
  }
  if (Array.isArray(value)) return value.map(mergeChild)
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, mergeChild(child, key)]),
  )
}

/**
 * Returns the field managers that have written to the object since `applied`, most recent first. A
 * manager whose entry has only lost fields to another manager has not written.
 */
export function findWritersSince(applied: LiveObject, live: LiveObject): string[] {
  const predatesApply = ({ fieldsV1 = {}, ...entry }: ManagedFieldsEntry): boolean =>
    managedFieldsOf(applied).some(
      ({ fieldsV1: oldFields = {}, ...oldEntry }) =>
        isDeepStrictEqual(entry, oldEntry) &&
        isDeepStrictEqual(union(oldFields, fieldsV1), oldFields),
    )
  return managedFieldsOf(live)
    .filter((entry) => !entry.subresource && !predatesApply(entry))
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''))
    .map(({ manager }) => manager)
}

/**
 * A field manager that owns the object's status or finalizers is assumed to be its operator. When
 * an operator saves the whole object it normalizes values: it drops `false`, and `1h` becomes
 * `1h0m0s`.
 */
function isOperator(name: string, live: LiveObject): boolean {
  return managedFieldsOf(live).some(
    ({ manager, fieldsV1 }) =>
      manager === name &&
      (dig(fieldsV1, 'f:status') ?? dig(fieldsV1, 'f:metadata', 'f:finalizers')),
  )
}

/**
 * Compares deeply. An empty applied value matches anything, because it is left for others to set.
 */
function matchesAppliedValue(applied: unknown, live: unknown): boolean {
  if (typeof applied !== 'object') return applied === '' || applied === live
  const entries = Object.entries(applied ?? {})
  const liveSize = Object.keys(live ?? {}).length
  return (
    entries.length === 0 ||
    (entries.length >= liveSize &&
      entries.every(([key, child]) => matchesAppliedValue(child, dig(live, key))))
  )
}

function getImages(object: KubeObject): unknown {
  const path = podSpecPath(object)
  return path && digList(dig(object, ...path), 'containers').map((each) => digString(each, 'image'))
}

/** Works at any depth except under `data`, where a ConfigMap or Secret has user-defined keys. */
function withoutVolatileFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutVolatileFields)
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => !VOLATILE_FIELDS.includes(key))
      .map(([key, child]) => [key, key === 'data' ? child : withoutVolatileFields(child)]),
  )
}
