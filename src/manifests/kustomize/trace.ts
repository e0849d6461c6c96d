import { dig, digList, digString, type FieldPath } from '../../model/json.js'
import type { Document } from '../documents.js'

/**
 * Points a built object back at the files that it came from: each field at the last patch or base
 * that has it, and a generated object at the kustomization.
 */
export function trace({ value }: Document, sources: Document[], kustomization: string): Document {
  let origins: Document[] | undefined
  return {
    value,
    locate(path = []) {
      origins ??= originsOf(value, sources)
      let best = { origin: origins[0], path: [] as FieldPath }
      for (const origin of origins) {
        const reached = follow(path, value, origin.value)
        // Every patch repeats the way to its fields, so only the field itself makes it the source.
        const overrides = reached.length === path.length && typeof dig(value, ...path) !== 'object'
        if (overrides || reached.length > best.path.length) best = { origin, path: reached }
      }
      return best.origin?.locate(best.path) ?? { file: kustomization }
    },
  }
}

/** Kustomize may have put a prefix and a suffix around the name, so the longest part wins. */
function originsOf(built: unknown, sources: Document[]): Document[] {
  const nameOf = (value: unknown): string => digString(value, 'metadata', 'name') ?? ''
  const related = sources.filter(
    ({ value }) =>
      dig(value, 'kind') === dig(built, 'kind') && nameOf(built).includes(nameOf(value)),
  )
  const longest = Math.max(...related.map(({ value }) => nameOf(value).length))
  const named = related.filter(({ value }) => nameOf(value).length === longest)
  const namespace = dig(built, 'metadata', 'namespace')
  const local = named.filter(({ value }) =>
    [namespace, undefined].includes(dig(value, 'metadata', 'namespace')),
  )
  return local.length > 0 ? local : named
}

/** As much of `path` as the source has. Patches reorder lists, so items are matched by name. */
function follow([step, ...rest]: FieldPath, built: unknown, source: unknown): FieldPath {
  if (step === undefined) return []
  const name = typeof step === 'number' ? digString(built, step, 'name') : undefined
  const key = name ? digList(source).findIndex((item) => dig(item, 'name') === name) : step
  const child = dig(source, key)
  return child === undefined ? [] : [key, ...follow(rest, dig(built, step), child)]
}
