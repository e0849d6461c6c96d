// Finds the fields that the API server has rejected. It reports them in a different way for each type of error.
import type { ApiError } from '../cluster/api-error.js'
import { isImmutableCause, type StatusCause } from '../cluster/status-cause.js'
import { formatFieldPath } from '../model/field-path.js'
import { dig, digMap, type FieldPath, scalarsOf } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import { isQuantity } from '../model/quantity.js'
import { findDifference } from '../ownership/compare.js'

/** The server's words for an unknown field in an apply. */
export const UNKNOWN_FIELD = 'field not declared in schema'

/** A validation error lists its fields as causes. A decoding error names them only in its message, if at all. */
export function causesOf({ causes, message }: ApiError, manifest: KubeObject): StatusCause[] {
  if (causes.some(({ field }) => field)) return causes.filter(({ field }) => field)
  if (message.includes('quantities must match')) {
    return findInvalidQuantities(manifest).map((path) => ({
      field: formatFieldPath(path),
      message: 'not a quantity, such as 500m, 2 or 512Mi',
    }))
  }
  const unknownFields = [...message.matchAll(/unknown field "([^"]+)"/g)]
  if (unknownFields.length > 0) {
    return unknownFields.map(([, field = '']) => ({ field, message: UNKNOWN_FIELD }))
  }

  // Server-side apply reports each type error as `.spec.paused: expected boolean, got &{no}`.
  return [...message.matchAll(/(?:^ +|\): )(\.\S.*?): (.*)$/gm)].map(
    ([, field = '', text = '']) => {
      const duplicateKey = /^duplicate entries for key (\[.*\])$/.exec(text)?.[1]
      return duplicateKey
        ? { field: field + duplicateKey, message: 'appears twice' }
        : { field, message: text.replace(/&(?:value\.\w+\{Value:|\{)(.*)\}$/, '$1') }
    },
  )
}

/**
 * Returns the immutable fields that the manifest changes. For some kinds the server blames the
 * whole spec and lists only the mutable fields, so the changed fields are found by comparing.
 */
export function immutableCausesOf(
  { causes }: ApiError,
  manifest: KubeObject,
  live?: KubeObject,
): StatusCause[] {
  return causes.filter(isImmutableCause).flatMap((cause) => {
    if (cause.field !== 'spec') return cause
    // A Pod's message lists paths such as `spec.containers[*].image` in backticks. They are removed,
    // because they do not mean that all of `containers` is mutable.
    const [rule = ''] = cause.message.replace(/`[^`]*`/g, '').split('\n')
    const mutableKeys = rule.split(/\W+/)
    const changed = Object.entries(digMap(manifest, 'spec'))
      .filter(([key]) => !mutableKeys.includes(key))
      .filter(([key, value]) =>
        findDifference(value, dig(live, 'spec', key), { path: ['spec', key] }),
      )
    return changed.length > 0 ? changed.map(([key]) => ({ ...cause, field: `spec.${key}` })) : cause
  })
}

function findInvalidQuantities(manifest: KubeObject): FieldPath[] {
  const isQuantityField = (path: FieldPath): boolean =>
    /^(limits|requests|hard|capacity)$/.test(String(path.at(-2))) || path.at(-1) === 'sizeLimit'
  return scalarsOf(manifest)
    .filter(([path, value]) => isQuantityField(path) && !isQuantity(value))
    .map(([path]) => path)
}
