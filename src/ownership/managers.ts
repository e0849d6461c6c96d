import { isDeepStrictEqual } from 'node:util'
import { dig, digList, digString, isMap, type JsonMap } from '../model/json.js'
import { podSpecPath } from '../model/kinds.js'
import type { KubeObject, LiveObject, ManagedFieldsEntry } from '../model/object.js'
import { FIELD_MANAGER } from '../cluster/api.js'
import { extract, type FieldSet, union } from './field-set.js'

export function managedFieldsOf(object?: KubeObject): ManagedFieldsEntry[] {
  return object?.metadata.managedFields ?? []
}

export function isOurApply({ manager, operation, subresource }: ManagedFieldsEntry): boolean {
  return manager === FIELD_MANAGER && operation === 'Apply' && !subresource
}

/** The fields that our last apply set, and that nobody has taken since. */
export function ourFields(object?: KubeObject): FieldSet {
  return managedFieldsOf(object).find(isOurApply)?.fieldsV1 ?? {}
}

/** What an object says, as opposed to what is said about it. */
export function payloadOf({ metadata, status, apiVersion, kind, ...payload }: KubeObject): JsonMap {
  return payload
}

// Autoscalers, queues and certificate injectors set these as a matter of course.
const VOLATILE = ['replicas', 'suspend', 'caBundle']
const DEPLOY_TOOL = /^(kubectl|helm|kube-rollout)/

/** Without the volatile fields. */
export function stablePayloadOf(object: KubeObject): unknown {
  return steady(payloadOf(object))
}

export function samePayload(a: KubeObject, b: KubeObject): boolean {
  return isDeepStrictEqual(stablePayloadOf(a), stablePayloadOf(b))
}

/**
 * Who has changed `applied` into `live`, if it is no longer what we deployed. What a controller
 * merely adds is no such change, and neither is scaling, nor its operator's way of spelling it.
 */
export function supersededBy(applied: LiveObject, live: LiveObject): string | undefined {
  if (applied.metadata.uid !== live.metadata.uid) return 'someone who deleted it and made it anew'
  const writers = writersSince(applied, live)
  const strangers = writers.filter((name) => DEPLOY_TOOL.test(name) || !isOperator(name, live))
  const owned = { '.': {}, ...ourFields(applied) }
  const [ours, theirs] = [applied, live].map((object) => steady(extract(object, owned)))
  const changed =
    ((strangers.length > 0 || writers.length === 0) && !stillHolds(ours, theirs)) ||
    !isDeepStrictEqual(imagesOf(applied), imagesOf(live)) ||
    (writers.some((name) => DEPLOY_TOOL.test(name)) && !samePayload(applied, live))
  if (!changed) return undefined
  const changer = strangers[0] ?? writers[0] ?? 'someone else'
  return changer === FIELD_MANAGER ? 'another deploy' : changer
}

/** `value`, with each volatile field as `live` has it if that has moved since `applied`. */
export function withLiveVolatileFields(value: unknown, applied: unknown, live: unknown): unknown {
  const below = (child: unknown, key: string | number): unknown => {
    const [then, now] = [dig(applied, key), dig(live, key)]
    if (key === 'data') return child
    if (!VOLATILE.includes(String(key))) return withLiveVolatileFields(child, then, now)
    return isDeepStrictEqual(then, now) ? child : (now ?? child)
  }
  if (Array.isArray(value)) return value.map(below)
  if (!isMap(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, below(child, key)]))
}

/** The latest first. One who has only lost fields to another has not written. */
export function writersSince(applied: LiveObject, live: LiveObject): string[] {
  const isKnown = ({ fieldsV1 = {}, ...entry }: ManagedFieldsEntry): boolean =>
    managedFieldsOf(applied).some(
      ({ fieldsV1: known = {}, ...other }) =>
        isDeepStrictEqual(entry, other) && isDeepStrictEqual(union(known, fieldsV1), known),
    )
  return managedFieldsOf(live)
    .filter((entry) => !entry.subresource && !isKnown(entry))
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''))
    .map(({ manager }) => manager)
}

/** An operator that saves the whole object drops its `false`, and turns `1h` into `1h0m0s`. */
function isOperator(name: string, live: LiveObject): boolean {
  return managedFieldsOf(live).some(
    ({ manager, fieldsV1 }) =>
      manager === name &&
      (dig(fieldsV1, 'f:status') ?? dig(fieldsV1, 'f:metadata', 'f:finalizers')),
  )
}

/** What we left empty is there for others to fill in. */
function stillHolds(ours: unknown, theirs: unknown): boolean {
  if (typeof ours !== 'object') return ours === '' || ours === theirs
  const entries = Object.entries(ours ?? {})
  const size = Object.keys(theirs ?? {}).length
  return (
    entries.length === 0 ||
    (entries.length >= size && entries.every(([key, child]) => stillHolds(child, dig(theirs, key))))
  )
}

function imagesOf(object: KubeObject): unknown {
  const path = podSpecPath(object)
  return path && digList(dig(object, ...path), 'containers').map((each) => digString(each, 'image'))
}

/** Leaves out the volatile fields, at any depth but not among a ConfigMap's or Secret's keys. */
function steady(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(steady)
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => !VOLATILE.includes(key))
      .map(([key, child]) => [key, key === 'data' ? child : steady(child)]),
  )
}
