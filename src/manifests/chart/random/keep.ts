// Puts live values in place of those that a chart generates again on every render, such as a
// database's password. Whatever the chart derived from such a value must then match the live one too.
import { groupBy } from '../../../model/group-by.js'
import { digMap, type FieldPath } from '../../../model/json.js'
import type { KubeObject } from '../../../model/object.js'
import type { Note } from '../../../model/problem.js'
import { formatList } from '../../../model/text.js'
import { findPodSpecPaths } from '../../../model/containers.js'
import { formatFieldPath } from '../../../model/field-path.js'
import { certificatesIn, hasIssuerOf } from './certificates.js'
import { isSecretKey, type RandomField, readLiveText, writeText } from './fields.js'
import {
  fixedTextsOf,
  type Replacement,
  replaceGenerated,
  splitIntoParts,
  withLiveParts,
} from './text.js'

/** A field with the value that it has in the cluster, if it has one. */
export interface ComparedField extends RandomField {
  live?: string
}

/** A note about a field of a rendered object. */
export interface FieldNote extends Pick<Note, 'message' | 'detail' | 'next'> {
  level: 'notice' | 'warning'
  object: KubeObject
  path: FieldPath
}

export interface KeptValues {
  notes: FieldNote[]
  /** The workloads' checksums of what was kept. The caller keeps each unless its pods must restart. */
  checksums: ComparedField[]
  /** The other fields that are still random, such as an annotation that is meant to restart pods. */
  others: ComparedField[]
}

const BCRYPT_HASH = /\$2[abxy]\$\d\d\$/
const DIGEST = /\b[\da-f]{32,}\b/
const DIGEST_NAME = /checksum|hash|digest|sha\d/i
const EXPIRY_WARNING_MS = 30 * 24 * 3_600_000
const TO_REPLACE = 'give the chart a value for it, or delete the live key and deploy again.'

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

function describeKept(
  kept: readonly ComparedField[],
  outdated: readonly ComparedField[],
  now: Date,
): FieldNote[] {
  const notices = [...groupBy(kept, ({ object }) => [object])].map(([object, keys]): FieldNote => ({
    level: 'notice',
    object,
    path: keys[0]?.path ?? [],
    message: `kept the live value of ${formatList(keys.map(keyOf))}, because the chart generates a new one on every render`,
    next: `to replace it, ${TO_REPLACE}`,
  }))
  const warnings = kept.flatMap((field): FieldNote[] => {
    const { object, path } = field
    const message = findRisk(field, outdated.includes(field), now)
    return message ? [{ level: 'warning', object, path, message, next: TO_REPLACE }] : []
  })
  return [...notices, ...warnings]
}

function findRisk(field: ComparedField, isOutdated: boolean, now: Date): string | undefined {
  const key = keyOf(field)
  if (isOutdated) {
    return `a change to ${key} is not deployed, because it cannot be told from the key's random part`
  }
  if (BCRYPT_HASH.test(field.first)) {
    return `${key} has a salted hash, so a change to the password behind it is not deployed`
  }
  const expiry = Math.min(
    ...certificatesIn(field.live ?? '').map(({ validTo }) => Date.parse(validTo)),
  )
  if (expiry - now.getTime() > EXPIRY_WARNING_MS) return undefined
  return `the certificate in ${key} is valid only until ${new Date(expiry).toISOString().slice(0, 10)}`
}

function describeWrongIssuer({ object, path }: RandomField): FieldNote {
  return {
    level: 'warning',
    object,
    path,
    message: `${formatFieldPath(path)} has a new certificate authority, which has not signed the live certificate that was kept`,
    next: 'delete the Secret that has the certificate and deploy again, so that both are new.',
  }
}

function keyOf({ path }: RandomField): string {
  return String(path.at(-1))
}
