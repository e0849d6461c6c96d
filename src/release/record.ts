// The stored format of a release record, which docs/formats.md describes. Fields may be added,
// because readers keep the fields that they do not know. Any other change needs a new version.
import { pipeline } from 'node:stream/promises'
import { constants, createGunzip, createGzip, gunzipSync, gzipSync } from 'node:zlib'
import { makeRoomFor } from '../model/garbage.js'
import { type HookEvent, hookOf } from '../model/hook.js'
import { dig, digList, digMap, digNumber } from '../model/json.js'
import type { KubeObject, ObjectRef } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import type { RecordedCandidates } from './candidate-record.js'

const FORMAT_VERSION = 1
const LARGE_SECRET_BYTES = 256 * 1024

/** An object that belongs to the release. */
export interface RecordedMember extends ObjectRef {
  /** Missing until a run has seen the object in the cluster. */
  uid?: string
  /** The file or kustomization that it was last read from. Older records do not have it. */
  input?: string
  /** A run set out to create it after the live revision had completed, so it is not part of that revision. */
  isNew?: boolean
  /** The Helm release that was taken over had it, so it may be pruned without a stamp of ours. */
  isFromHelm?: boolean
}

export interface Revision {
  number: number
  /** The number, a dash and random digits. It is part of the names of the Secrets that hold the objects. */
  id: string
  /** How many Secrets hold the objects. */
  parts: number
  /** The digest of the objects, which shows whether a deploy changes anything. */
  digest: string
  time: string
  commit?: string
  /** Someone rolled back from it, so a rollback returns to it only if asked to by number. */
  abandoned?: boolean
  /** The inputs that yielded no object. The revision may lack objects that they should have held. */
  skippedInputs?: string[]
  /** The events that its hooks run at, so that its objects are read only if there is a hook to run. */
  hookEvents?: HookEvent[]
  /** Helm's number for it, if it was imported from a Helm release. */
  helmRevision?: number
}

export interface ReleaseRecord {
  version: typeof FORMAT_VERSION
  /** Every object that the release may have put in the cluster, and has not pruned. */
  members: RecordedMember[]
  /** The last few revisions that completed, oldest first. */
  revisions: Revision[]
  /** The number of the revision that completed most recently. */
  live?: number
  /** The id of a run that has written since then, and has neither completed nor been rolled back. */
  unsettledBy?: string
  /** A chart's install has started and not completed, so the objects that exist are no sign of an upgrade. */
  isInstalling?: boolean
  candidates?: RecordedCandidates
  /** The id of the candidates that were promoted most recently. */
  promoted?: string
}

export const EMPTY_RECORD: ReleaseRecord = { version: FORMAT_VERSION, members: [], revisions: [] }

export function encodeRecord(record: ReleaseRecord): Buffer {
  return gzipSync(JSON.stringify(record))
}

/** Compresses one object at a time, because large Secrets would take much memory and block a cancel. */
export async function encodeObjects(objects: readonly KubeObject[]): Promise<Buffer> {
  // Searching a keystore's base64 for repeats takes five times as long, and finds none. The strategy
  // is chosen once, because Node ignores `params` on a gzip stream.
  const { Z_HUFFMAN_ONLY, Z_DEFAULT_STRATEGY } = constants
  const strategy = isMostlyLargeSecrets(objects) ? Z_HUFFMAN_ONLY : Z_DEFAULT_STRATEGY
  const gzip = createGzip({ chunkSize: LARGE_SECRET_BYTES, strategy })

  function* toJson(): Generator<string> {
    // Hooks have a field of their own, which versions that would apply them like members ignore.
    const hooks = objects.filter(hookOf)
    yield `{"version":${FORMAT_VERSION},"objects":[`
    yield* toJsonItems(objects.filter((object) => !hookOf(object)))
    if (hooks.length > 0) yield '],"hooks":['
    yield* toJsonItems(hooks)
    yield ']}'
  }
  function* toJsonItems(items: readonly KubeObject[]): Generator<string> {
    for (const [index, object] of items.entries()) {
      const json = JSON.stringify(object)
      makeRoomFor(json.length)
      yield index > 0 ? `,${json}` : json
    }
  }
  const [chunks] = await Promise.all([gzip.toArray(), pipeline(toJson, gzip)])
  return Buffer.concat(chunks as Buffer[])
}

function isMostlyLargeSecrets(objects: readonly KubeObject[]): boolean {
  const secrets = objects.filter((object) => secretBytesOf(object) > LARGE_SECRET_BYTES)
  if (secrets.length === 0) return false
  const secretBytes = secrets.reduce((sum, secret) => sum + secretBytesOf(secret), 0)
  const otherBytes = JSON.stringify(objects.filter((object) => !secrets.includes(object))).length
  return secretBytes > 10 * otherBytes
}

function secretBytesOf(object: KubeObject): number {
  if (object.kind !== 'Secret') return 0
  const values = Object.values({ ...digMap(object, 'data'), ...digMap(object, 'stringData') })
  return values.reduce<number>((sum, value) => sum + String(value).length, 0)
}

/** `secretName` is used only in error messages. */
export function decodeRecord(bytes: Buffer, secretName: string): ReleaseRecord {
  const description = `the release record in ${secretName}`
  const content = decode(bytes, description)
  const isValid =
    isListWithFields(dig(content, 'members'), ['apiVersion', 'kind', 'namespace', 'name']) &&
    isListWithFields(dig(content, 'revisions'), ['number', 'id', 'parts'])
  if (isValid) return content as ReleaseRecord
  throw new ProblemError({
    reason: 'InvalidInput',
    message: `${description} is damaged`,
    next: 'restore that Secret, or delete it to start a new record. Objects that only the old record listed will not be pruned.',
  })
}

/** Returns the members and the hooks. Older revisions have their hooks among the `objects`. */
export function decodeObjects(bytes: Buffer, { number }: Pick<Revision, 'number'>): KubeObject[] {
  const content = decode(bytes, `revision ${number}`)
  const lists = [dig(content, 'objects'), digList(content, 'hooks')]
  const isValid = lists.every((list) => isListWithFields(list, ['apiVersion', 'kind', 'metadata']))
  if (isValid) return lists.flat() as KubeObject[]
  throw new ProblemError({
    reason: 'InvalidInput',
    message: `revision ${number} is damaged: a Secret that stored it was deleted or changed`,
    next: 'choose another revision with `revision`, or deploy its commit again.',
  })
}

/** Verifies the gzip checksum of a revision's parts, without keeping its objects in memory. */
export async function isIntact(parts: readonly Buffer[]): Promise<boolean> {
  if (parts.some(({ length }) => length === 0)) return false
  return pipeline(parts, createGunzip().resume()).then(
    () => true,
    () => false,
  )
}

/** Returns undefined for damaged data. */
function decode(bytes: Buffer, description: string): unknown {
  let content: unknown
  try {
    content = JSON.parse(gunzipSync(bytes).toString())
  } catch {
    // The parser's error is dropped, because it may quote a Secret's value.
    return undefined
  }
  const version = digNumber(content, 'version') ?? 0
  if (version <= FORMAT_VERSION) return version === FORMAT_VERSION ? content : undefined
  throw new ProblemError({
    reason: 'InvalidInput',
    message: `${description} has format ${version}, which is newer than this version of kube-rollout can read`,
    next: 'use a later version of kube-rollout.',
  })
}

function isListWithFields(value: unknown, fields: readonly string[]): boolean {
  return (
    Array.isArray(value) &&
    value.every((item) => fields.every((field) => dig(item, field) !== undefined))
  )
}
