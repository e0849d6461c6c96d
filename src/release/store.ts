import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import type { Api, ResourceRef } from '../cluster/api.js'
import { hasCode, ignoreCodes } from '../cluster/api-error.js'
import { retryOnConflict } from '../cluster/conflict-retry.js'
import { SECRETS } from '../cluster/resource.js'
import { hookOf } from '../model/hook.js'
import { digString } from '../model/json.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { displayName } from '../plan/plan.js'
import { ProblemError } from '../model/problem.js'
import { nextRevisionNumber } from './history.js'
import {
  decodeObjects,
  decodeRecord,
  EMPTY_RECORD,
  encodeObjects,
  encodeRecord,
  isIntact,
  type ReleaseRecord,
  type Revision,
} from './record.js'

// Each of these is both a label and a Secret type.
export const RELEASE_LABEL = 'kube-rollout/release'
const REVISION_LABEL = 'kube-rollout/revision'

// A Secret holds at most 1 MiB, and base64 makes the request a third larger.
const PART_BYTES = 700 * 1024
// Each request holds several copies of its part in memory.
const MAX_CONCURRENT_PARTS = 4
const MAX_UPDATE_ATTEMPTS = 20

export type StoredParts = Pick<Revision, 'id' | 'parts'>

/** Reads and writes a release's Secrets: one for the record, and one or more parts for each revision. */
export class ReleaseStore {
  /** As last read or written. */
  record = EMPTY_RECORD
  /** Someone else has changed the record since its first read. */
  hasOtherWriter = false
  /** The Secret that holds the record. */
  readonly ref: ResourceRef
  readonly #release: string
  #secret?: LiveObject
  /** What the next read may find if nobody else writes: there are two after a write without a response. */
  #expected: ReleaseRecord[] = []

  constructor(namespace: string, release: string) {
    this.ref = { resource: SECRETS, namespace, name: `kube-rollout.${release}` }
    this.#release = release
  }

  async read(api: Api): Promise<ReleaseRecord> {
    const expected = this.#expected
    this.#setSecret(await api.get(this.ref))
    this.hasOtherWriter ||=
      expected.length > 0 && !expected.some((record) => isDeepStrictEqual(record, this.record))
    return this.record
  }

  get exists(): boolean {
    return this.#secret !== undefined
  }

  /** When the record was created, by the cluster's clock. */
  get createdAt(): string | undefined {
    return this.#secret?.metadata.creationTimestamp
  }

  /** Deletes the record, and then its parts. The garbage collector would also delete those, but later. */
  async delete(api: Api): Promise<void> {
    const parts = this.record.revisions.flatMap((revision) => this.#partRefs(revision))
    await api.delete(this.ref, this.#secret?.metadata.uid)
    this.#setSecret(undefined)
    await Promise.all(parts.map((ref) => api.delete(ref)))
  }

  /**
   * Updates the record with optimistic concurrency, because not every writer holds the lock. If the
   * record has changed in the meantime, `change` is called again with the new one.
   */
  async update(
    api: Api,
    change: (record: ReleaseRecord) => ReleaseRecord | Promise<ReleaseRecord>,
  ): Promise<void> {
    await retryOnConflict(
      async (attempt) => {
        if (attempt > 1) await this.read(api)
        // The round trip drops undefined fields, which the stored record does not have either.
        const updated = JSON.parse(JSON.stringify(await change(this.record))) as ReleaseRecord
        if (!isDeepStrictEqual(updated, this.record)) {
          this.#expected.push(updated)
          this.#setSecret(await this.#write(api, updated))
        }
      },
      {
        maxAttempts: MAX_UPDATE_ATTEMPTS,
        shouldRetry: (error) =>
          hasCode(error, 409) || (this.#secret !== undefined && hasCode(error, 404)),
      },
    )
  }

  /** Stores a revision's objects, and returns the number of parts. Nothing reads them until the record lists `id`. */
  async saveObjects(api: Api, id: string, objects: readonly KubeObject[]): Promise<number> {
    const bytes = await encodeObjects(objects)
    const parts = Math.ceil(bytes.length / PART_BYTES)
    const uid = this.#secret?.metadata.uid
    // The record owns the parts, so deleting it deletes the release's whole history.
    const ownerReferences = uid
      ? [{ apiVersion: 'v1', kind: 'Secret', name: this.ref.name, uid }]
      : undefined
    const labels = { [RELEASE_LABEL]: this.#release, [REVISION_LABEL]: id }
    await pLimit(MAX_CONCURRENT_PARTS).map(this.#partRefs({ id, parts }), (ref, index) =>
      api
        .createWithoutEcho(ref, {
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { name: ref.name, labels, ownerReferences },
          type: REVISION_LABEL,
          immutable: true,
          data: { part: bytes.toString('base64', index * PART_BYTES, (index + 1) * PART_BYTES) },
        })
        // The id is random, so a conflict means that an earlier attempt created the part.
        .catch(ignoreCodes(409)),
    )
    return parts
  }

  /** Returns the revision's members. */
  async loadObjects(api: Api, revision: Revision): Promise<KubeObject[]> {
    return (await this.loadRevision(api, revision)).filter((object) => !hookOf(object))
  }

  /** Returns the revision's members and hooks. */
  async loadRevision(
    api: Api,
    revision: StoredParts & Pick<Revision, 'number'>,
  ): Promise<KubeObject[]> {
    return decodeObjects(Buffer.concat(await this.#readParts(api, revision)), revision)
  }

  /** When the revision was stored, by the cluster's clock. Undefined if its first part is lost. */
  async readCreationTime(api: Api, revision: Revision): Promise<string | undefined> {
    const [first] = this.#partRefs(revision)
    return first && (await api.get(first))?.metadata.creationTimestamp
  }

  /** Whether one of the revision's parts was deleted or replaced. False if that cannot be found out. */
  async isDamaged(api: Api, revision: Revision): Promise<boolean> {
    const parts = await this.#readParts(api, revision).catch(() => undefined)
    return parts !== undefined && !(await isIntact(parts))
  }

  /** Deletes the parts that the record does not list: those of `earlier` revisions, and orphans. */
  async deleteUnusedParts(api: Api, earlier: readonly StoredParts[]): Promise<void> {
    const { revisions } = this.record
    const removed = earlier.filter(({ id }) => !revisions.some((kept) => kept.id === id))
    const deleteAll = (refs: ResourceRef[]): Promise<unknown> =>
      Promise.all(refs.map((ref) => api.delete(ref)))
    await Promise.all([
      deleteAll(removed.flatMap((revision) => this.#partRefs(revision))),
      this.#findOrphans(api, [...revisions, ...removed]).then(deleteAll),
    ])
  }

  /**
   * Finds parts left by runs that were killed or lost a race. Parts whose revision number is still
   * unused are not orphans, because a run that is in progress may yet record them.
   */
  async #findOrphans(api: Api, known: readonly StoredParts[]): Promise<ResourceRef[]> {
    const knownIds = known.map(({ id }) => id).join()
    const labelSelector = `${RELEASE_LABEL}=${this.#release},${REVISION_LABEL},${REVISION_LABEL} notin (${knownIds})`
    const firstUnusedNumber = nextRevisionNumber(this.record)
    const isOrphan = ({ type, metadata }: LiveObject): boolean =>
      type === REVISION_LABEL &&
      parseInt(metadata.labels?.[REVISION_LABEL] ?? '') < firstUnusedNumber
    const { resource, namespace } = this.ref
    const page = await api
      .list({ resource, namespace, labelSelector }, isOrphan)
      .catch(ignoreCodes(403))
    return (page?.items ?? []).map(({ metadata: { name } }) => ({ resource, namespace, name }))
  }

  #setSecret(secret?: LiveObject): void {
    this.record = secret
      ? decodeRecord(secretValue(secret, 'record'), displayName(this))
      : EMPTY_RECORD
    this.#secret = secret
    this.#expected = [this.record]
  }

  async #write(api: Api, record: ReleaseRecord): Promise<LiveObject> {
    const { ref } = this
    const data = { record: encodeRecord(record).toString('base64') }
    if (this.#secret) {
      const { resourceVersion } = this.#secret.metadata
      return api.patch(ref, { metadata: { resourceVersion }, data })
    }
    const metadata = { name: ref.name, labels: { [RELEASE_LABEL]: this.#release } }
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata, type: RELEASE_LABEL, data }
    const created = await api.create(ref, secret).catch(ignoreCodes(404))
    if (created) return created
    throw new ProblemError({
      reason: 'InvalidInput',
      message: `namespace ${ref.namespace}, where the release record is to be stored, does not exist`,
      next: 'create it, or set create-namespace.',
    })
  }

  /** A missing part is empty. */
  #readParts(api: Api, revision: StoredParts): Promise<Buffer[]> {
    return pLimit(MAX_CONCURRENT_PARTS).map(this.#partRefs(revision), async (ref) =>
      secretValue(await api.get(ref), 'part'),
    )
  }

  #partRefs({ id, parts }: StoredParts): ResourceRef[] {
    return Array.from({ length: parts }, (_, index) => ({
      ...this.ref,
      name: `${this.ref.name}.${id}.${index}`,
    }))
  }
}

/** How many Secrets `saveObjects` would store the objects in. */
export async function countParts(objects: readonly KubeObject[]): Promise<number> {
  return Math.ceil((await encodeObjects(objects)).length / PART_BYTES)
}

export function secretValue(secret: KubeObject | undefined, key: string): Buffer {
  return Buffer.from(digString(secret, 'data', key) ?? '', 'base64')
}
