import { groupBy } from '../../model/group-by.js'
import { dig, digList, digString, type FieldPath } from '../../model/json.js'
import type { KustomizeTrace, ManifestSource } from '../../model/manifest.js'
import type { Document } from '../parse/documents.js'

/** A base or a patch, with its object's name read once because it is compared with every output. */
interface NamedInput {
  name: string
  document: Document
}

/** Links each object that Kustomize printed to the bases and patches that it was built from. */
export function linkToInputs(outputs: Document[], inputs: Document[], file: string): Document[] {
  const inputsByKind = groupBy(
    inputs.map((document) => ({ name: nameOf(document.value), document })),
    ({ document }) => [kindOf(document.value)],
  )
  return outputs.map(({ value: output }) => {
    const matches = matchInputs(output, inputsByKind.get(kindOf(output)) ?? [])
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
 * Kustomize may add a prefix and a suffix to a name, so this picks the inputs with the longest name
 * that is part of the output's name. It prefers inputs that are not in a different namespace.
 */
function matchInputs(output: unknown, candidates: NamedInput[]): Document[] {
  const outputName = nameOf(output)
  const related = candidates.filter(({ name }) => outputName.includes(name))
  const maxLength = Math.max(...related.map(({ name }) => name.length))
  const matches = related
    .filter(({ name }) => name.length === maxLength)
    .map(({ document }) => document)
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
