// Volatile fields are those that autoscalers, job queues and certificate injectors change in normal
// operation. A change to one is no sign that someone else has deployed.
import { isDeepStrictEqual } from 'node:util'
import { dig, isMap } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import { payloadOf } from './field-managers.js'

const VOLATILE_FIELDS = ['replicas', 'suspend', 'caBundle']

/** Returns an object's payload without the volatile fields, such as `replicas`. */
export function stablePayloadOf(object: KubeObject): unknown {
  return withoutVolatileFields(payloadOf(object))
}

/** Whether two objects have equal payloads, ignoring the volatile fields. */
export function hasSameStablePayload(a: KubeObject, b: KubeObject): boolean {
  return isDeepStrictEqual(stablePayloadOf(a), stablePayloadOf(b))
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

/** Works at any depth except under `data`, where a ConfigMap or Secret has user-defined keys. */
export function withoutVolatileFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutVolatileFields)
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => !VOLATILE_FIELDS.includes(key))
      .map(([key, child]) => [key, key === 'data' ? child : withoutVolatileFields(child)]),
  )
}
