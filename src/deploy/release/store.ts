import { randomBytes } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { type ResourceRef, type Api, toObjectRef } from '../../cluster/api.js'
import { hasCode, ignoring } from '../../cluster/api-error.js'
import { SECRETS } from '../../cluster/resource.js'
import { digString } from '../../model/json.js'
import { describeObject, type KubeObject, type LiveObject } from '../../model/object.js'
import { ProblemError } from '../../model/problem.js'
import { nextNumber } from './history.js'
import { EMPTY_RECORD, packObjects, packRecord, unpackObjects, unpackRecord } from './record.js'
import type { ReleaseRecord, Revision } from './record.js'

// Each is a label, and the type of one sort of Secret.
const RELEASE = 'kube-rollout/release'
const REVISION = 'kube-rollout/revision'

// A Secret holds 1 MiB, and travels a third larger.
const PART_SIZE = 700 * 1024
const MOST_TRIES = 20

type Parts = Pick<Revision, 'id' | 'parts'>

/** A release's Secrets: one for the record, and one or more for each revision's objects. */
export class Store {
  /** As last read or written. */
  record = EMPTY_RECORD
  api: Api
  readonly address: ResourceRef
  readonly #release: string
  #head?: LiveObject

  constructor(api: Api, namespace: string, release: string) {
    this.api = api
    this.address = { resource: SECRETS, namespace, name: `kube-rollout.${release}` }
    this.#release = release
  }

  async read(): Promise<ReleaseRecord> {
    this.#adopt(await this.api.get(this.address))
    return this.record
  }

  /** Takes no lock, so a killed run leaves none: a write names the version that it changes. */
  async update(
    change: (record: ReleaseRecord) => ReleaseRecord | Promise<ReleaseRecord>,
  ): Promise<void> {
    for (let tries = 1; ; tries++) {
      const next = JSON.parse(JSON.stringify(await change(this.record))) as ReleaseRecord
      if (isDeepStrictEqual(next, this.record)) return
      try {
        this.#adopt(await this.#write(next))
        return
      } catch (error) {
        if (!this.#head && hasCode(error, 404)) throw homeless(this.address)
        if (!hasCode(error, 404, 409) || tries === MOST_TRIES) throw error
        await this.read()
      }
    }
  }

  /** Until the record names them, nobody reads them. It may name them only as revision `number`. */
  async saveObjects(number: number, objects: readonly KubeObject[]): Promise<Parts> {
    const bytes = packObjects(objects)
    const id = `${number}-${randomBytes(4).toString('hex')}`
    const saved = { id, parts: Math.ceil(bytes.length / PART_SIZE) }
    const { name } = this.address
    const uid = this.#head?.metadata.uid
    // So that deleting the record deletes the whole release's history.
    const ownerReferences = uid ? [{ apiVersion: 'v1', kind: 'Secret', name, uid }] : undefined
    const labels = { [RELEASE]: this.#release, [REVISION]: id }
    await Promise.all(
      this.#addressesOf(saved).map((address, index) =>
        this.api
          .create(address, {
            apiVersion: 'v1',
            kind: 'Secret',
            metadata: { name: address.name, labels, ownerReferences },
            type: REVISION,
            immutable: true,
            data: { part: bytes.toString('base64', index * PART_SIZE, (index + 1) * PART_SIZE) },
          })
          .catch(ignoring(409)),
      ),
    )
    return saved
  }

  async loadObjects(revision: Revision): Promise<KubeObject[]> {
    const parts = await Promise.all(this.#addressesOf(revision).map((each) => this.api.get(each)))
    return unpackObjects(Buffer.concat(parts.map((part) => bytesOf(part, 'part'))), revision)
  }

  /** Deletes the parts that the record does not name: those of `earlier` revisions, and orphans. */
  async sweep(earlier: readonly Revision[]): Promise<void> {
    const { revisions } = this.record
    const dropped = earlier.filter(({ id }) => !revisions.some((kept) => kept.id === id))
    const remove = (addresses: ResourceRef[]): Promise<unknown> =>
      Promise.all(addresses.map((address) => this.api.delete(address)))
    await Promise.all([
      remove(dropped.flatMap((each) => this.#addressesOf(each))),
      this.#orphans([...revisions, ...dropped]).then(remove),
    ])
  }

  /** Left by runs that were killed or lost a race. One with an unused number may yet be recorded. */
  async #orphans(known: readonly Parts[]): Promise<ResourceRef[]> {
    const ids = known.map(({ id }) => id).join()
    const labelSelector = `${RELEASE}=${this.#release},${REVISION},${REVISION} notin (${ids})`
    const unused = nextNumber(this.record)
    const { resource, namespace } = this.address
    const page = await this.api
      .list(
        { resource, namespace, labelSelector },
        ({ type, metadata }) =>
          type === REVISION && parseInt(metadata.labels?.[REVISION] ?? '') < unused,
      )
      .catch(ignoring(403))
    return (page?.items ?? []).map(({ metadata: { name } }) => ({ resource, namespace, name }))
  }

  #adopt(head?: LiveObject): void {
    const source = describeObject(toObjectRef(this.address))
    this.record = head ? unpackRecord(bytesOf(head, 'record'), source) : EMPTY_RECORD
    this.#head = head
  }

  #write(record: ReleaseRecord): Promise<LiveObject> {
    const { address, api } = this
    const data = { record: packRecord(record).toString('base64') }
    if (this.#head) {
      const { resourceVersion } = this.#head.metadata
      return api.patch(address, { metadata: { resourceVersion }, data })
    }
    const metadata = { name: address.name, labels: { [RELEASE]: this.#release } }
    return api.create(address, { apiVersion: 'v1', kind: 'Secret', metadata, type: RELEASE, data })
  }

  #addressesOf({ id, parts }: Parts): ResourceRef[] {
    return Array.from({ length: parts }, (_, index) => ({
      ...this.address,
      name: `${this.address.name}.${id}.${index}`,
    }))
  }
}

function homeless({ namespace }: ResourceRef): ProblemError {
  return new ProblemError({
    reason: 'InvalidInput',
    message: `namespace ${namespace}, which is to hold the release's record, does not exist`,
    next: 'create it, or set create-namespace.',
  })
}

function bytesOf(secret: KubeObject | undefined, key: string): Buffer {
  return Buffer.from(digString(secret, 'data', key) ?? '', 'base64')
}
