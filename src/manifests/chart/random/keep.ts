// Puts live values in place of those that a chart generates again on every render, such as a
// database's password. Whatever the chart derived from such a value must then match the live one too.
import { findPodSpecPaths } from '../../../model/containers.js'
import { digMap } from '../../../model/json.js'
import type { KubeObject } from '../../../model/object.js'
import { certificatesIn, hasIssuerOf } from './certificates.js'
import {
  type ComparedField,
  isSecretKey,
  type RandomField,
  readLiveText,
  writeText,
} from './fields.js'
import { describeKept, describeWrongIssuer, type FieldNote } from './notes.js'
import {
  BCRYPT_HASH,
  fixedTextsOf,
  replaceGenerated,
  type Replacement,
  splitIntoParts,
  withLiveParts,
} from './text.js'

export interface KeptValues {
  notes: FieldNote[]
  /** The workloads' checksums of what was kept. The caller keeps each unless its pods must restart. */
  checksums: ComparedField[]
  /** The other fields that are still random, such as an annotation that is meant to restart pods. */
  others: ComparedField[]
}

const DIGEST = /\b[\da-f]{32,}\b/
const DIGEST_NAME = /checksum|hash|digest|sha\d/i

export function withLiveTexts(
  fields: readonly RandomField[],
  liveOf: (object: KubeObject) => KubeObject | undefined,
): ComparedField[] {
  return fields.map((field) => {
    const live = liveOf(field.object)
    return { ...field, live: live && readLiveText(field, live) }
  })
}

/** Returns the checksums in a workload's annotations, whether they are random or not. */
export function findChecksums(object: KubeObject): RandomField[] {
  return findPodSpecPaths(object).flatMap((podSpec) => {
    const path = [...podSpec.slice(0, -1), 'metadata', 'annotations']
    return Object.entries(digMap(object, ...path)).flatMap(([key, value]) =>
      typeof value === 'string' && (DIGEST_NAME.test(key) || DIGEST.test(value))
        ? { object, path: [...path, key], first: value, second: '' }
        : [],
    )
  })
}

/** Changes the fields' objects in place. */
export function keepLiveValues(fields: readonly ComparedField[], now: Date): KeptValues {
  // An empty key is a placeholder.
  const kept = fields.filter((field) => isSecretKey(field) && field.live)
  const { replacements, outdated } = keepSecretKeys(kept)
  const result: KeptValues = { notes: describeKept(kept, outdated, now), checksums: [], others: [] }
  const discardedCertificates = kept.flatMap(({ first }) => certificatesIn(first))

  for (const field of fields.filter((each) => !kept.includes(each))) {
    const first = replaceGenerated(field.first, 'first', replacements)
    const second = replaceGenerated(field.second, 'second', replacements)
    const rest = { ...field, first, second }
    if (first !== field.first) writeText(field, first)
    if (first === second) continue

    if (hasIssuerOf(first, discardedCertificates)) {
      if (field.live) keepLiveText(rest)
      else result.notes.push(describeWrongIssuer(field))
    } else if (kept.length === 0 || !isDigest(rest)) result.others.push(rest)
    else if (findPodSpecPaths(field.object).length > 0) result.checksums.push(rest)
    else keepLiveText(rest)
  }
  return result
}

/** Keeps the random parts of a field. If they cannot be found in the live text, it keeps all of it. */
export function keepLiveText(field: ComparedField): void {
  const { first, second, live } = field
  if (live === undefined) return
  writeText(field, withLiveParts(splitIntoParts(first, second), live)?.text ?? live)
}

/** `outdated` are the keys that had to be kept whole, although the rest of their text has changed. */
function keepSecretKeys(keys: readonly ComparedField[]): {
  replacements: Replacement[]
  outdated: ComparedField[]
} {
  const replacements: Replacement[] = []
  const keep = (field: ComparedField, text: string): void => {
    writeText(field, text)
    // This one comes first, because a part's replacement would change the text that it looks for.
    replacements.unshift({ first: field.first, second: field.second, live: text })
  }
  const unmatched = keys.flatMap((field) => {
    const { first, second, live = '' } = field
    const parts = splitIntoParts(first, second)
    const fixedTexts = fixedTextsOf(parts)
    const merged = fixedTexts.length > 0 ? withLiveParts(parts, live) : undefined
    replacements.push(...(merged?.replacements ?? []))
    if (!merged && !fixedTexts.every((text) => live.includes(text))) return [field]
    keep(field, merged?.text ?? live)
    return []
  })
  // Their random parts may be known from other keys by now.
  const outdated = unmatched.filter((field) => {
    const text = replaceGenerated(field.first, 'first', replacements)
    const isKnown = text === replaceGenerated(field.second, 'second', replacements)
    keep(field, isKnown ? text : (field.live ?? ''))
    return !isKnown
  })
  return { replacements, outdated }
}

function isDigest({ path, first, second }: RandomField): boolean {
  if (DIGEST_NAME.test(String(path.at(-1)))) return true
  return splitIntoParts(first, second).some(
    (part) => part.first !== part.second && (DIGEST.test(part.first) || BCRYPT_HASH.test(first)),
  )
}
