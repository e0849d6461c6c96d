import { groupBy } from '../../model/group-by.js'
import { dig, digList, digString, type FieldPath } from '../../model/json.js'
import type { KustomizeTrace, ManifestSource } from '../../model/manifest.js'
import type { Document } from '../parse/documents.js'

/** Links each object that Kustomize printed to the bases and patches that it was built from. */
export function linkToInputs(outputs: Document[], inputs: Document[], file: string): Document[] {
  const findByName = indexByName(inputs)
  return outputs.map(({ value: output }) => {
    const matches = preferSameNamespace(output, findByName(output))
    const kustomize = { output, inputs: matches.map(({ value, source }) => ({ value, source })) }
    return { value: output, source: { file, kustomize } }
  })
}

/**
 * Finds the last base or patch that sets the field at `path`, and the field's path there. Returns
 * undefined for a generated or remote object, which has no local input.
 */
export function traceField(
  { output, inputs }: KustomizeTrace,
  path: FieldPath,
): { source: ManifestSource; path: FieldPath } | undefined {
  const isScalar = typeof dig(output, ...path) !== 'object'
  let best: ReturnType<typeof traceField>
  for (const { value, source } of inputs) {
    const inputPath = translatePath(path, output, value)
    // A patch repeats the maps and lists that lead to its fields, so only a scalar overrides.
    const isOverride = isScalar && inputPath.length === path.length
    if (!best || isOverride || inputPath.length > best.path.length) {
      best = { source, path: inputPath }
    }
  }
  return best
}

/**
 * Returns a function that finds an output's inputs, in their original order. Kustomize may add a
 * prefix and a suffix to a name, so the inputs are those of the same kind with the longest name that
 * is part of the output's name. Without an index, this would take seconds for thousands of objects.
 */
function indexByName(inputs: Document[]): (output: unknown) => Document[] {
  const inputsByKey = groupBy(
    inputs.map((document, index) => ({ document, index })),
    ({ document: { value } }) => [`${kindOf(value)}/${nameOf(value)}`],
  )
  const nameLengths = [...new Set(inputs.map(({ value }) => nameOf(value).length))]
  nameLengths.sort((a, b) => b - a)
  return (output) => {
    for (const length of nameLengths) {
      const matches = listSubstrings(nameOf(output), length).flatMap(
        (name) => inputsByKey.get(`${kindOf(output)}/${name}`) ?? [],
      )
      if (matches.length === 0) continue
      return matches.sort((a, b) => a.index - b.index).map(({ document }) => document)
    }
    return []
  }
}

function listSubstrings(text: string, length: number): string[] {
  const count = Math.max(0, text.length - length + 1)
  return [
    ...new Set(Array.from({ length: count }, (_, start) => text.slice(start, start + length))),
  ]
}

/** Drops the inputs that set a different namespace than the output, unless all of them do. */
function preferSameNamespace(output: unknown, matches: Document[]): Document[] {
  const namespace = dig(output, 'metadata', 'namespace')
  const inNamespace = matches.filter(({ value }) =>
    [namespace, undefined].includes(dig(value, 'metadata', 'namespace')),
  )
  return inNamespace.length > 0 ? inNamespace : matches
}

/**
 * Converts a path in the output to a path in an input, and stops at the first field that the input
 * lacks. Patches reorder lists, so list items are matched by name.
 */
function translatePath([key, ...rest]: FieldPath, output: unknown, input: unknown): FieldPath {
  if (key === undefined) return []
  const name = typeof key === 'number' ? digString(output, key, 'name') : undefined
  const inputKey = name ? digList(input).findIndex((item) => dig(item, 'name') === name) : key
  const child = dig(input, inputKey)
  return child === undefined ? [] : [inputKey, ...translatePath(rest, dig(output, key), child)]
}

function kindOf(object: unknown): string {
  return digString(object, 'kind') ?? ''
}

function nameOf(object: unknown): string {
  return digString(object, 'metadata', 'name') ?? ''
}
