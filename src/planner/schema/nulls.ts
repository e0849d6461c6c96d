// In a manifest, `null` means that a field is absent, as it does for `kubectl apply`. Server-side apply
// would store it as a zero value instead: `limits: {cpu: null}` becomes a limit of 0.
import { dig, isMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'

/** In these, the API server reads `key:` with no value as an empty string. */
const STRING_MAPS = ['labels', 'annotations', 'matchLabels']

export function hasNulls(value: unknown): boolean {
  return value === null || (typeof value === 'object' && Object.values(value).some(hasNulls))
}

/** Removes the null fields of a built-in object. A null list item stays, for the server to judge. */
export function withoutNulls<T>(value: T, name = ''): T {
  if (Array.isArray(value)) return value.map((item: unknown) => withoutNulls(item)) as T
  if (!isMap(value)) return value
  const entries = Object.entries(value).flatMap(([key, child]) => {
    if (child !== null) return [[key, withoutNulls(child, key)]]
    return STRING_MAPS.includes(name) ? [[key, '']] : []
  })
  return Object.fromEntries(entries) as T
}

/** Removes the null fields of a custom resource, except where its schema allows null. */
export function withoutDisallowedNulls(object: KubeObject, schema: unknown): KubeObject {
  return { ...(removeNulls(object, schema) as KubeObject), metadata: withoutNulls(object.metadata) }
}

/** A value without a schema is free-form, like a HelmRelease's `values`, where null has a meaning. */
function removeNulls(value: unknown, schema: unknown): unknown {
  if (!isMap(schema)) return value
  if (Array.isArray(value)) return value.map((item) => removeNulls(item, schema.items))
  if (!isMap(value)) return value
  const entries = Object.entries(value).flatMap(([key, child]) => {
    const childSchema = dig(schema, 'properties', key) ?? schema.additionalProperties
    if (child !== null) return [[key, removeNulls(child, childSchema)]]
    const isAllowed = isMap(childSchema)
      ? childSchema.nullable === true
      : childSchema === true || schema['x-kubernetes-preserve-unknown-fields'] === true
    return isAllowed ? [[key, null]] : []
  })
  return Object.fromEntries(entries)
}
