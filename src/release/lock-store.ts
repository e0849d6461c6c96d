import { type Api, FIELD_MANAGER, type ResourceRef } from '../cluster/api.js'
import { hasCode } from '../cluster/api-error.js'
import { retryOnConflict } from '../cluster/conflict-retry.js'
import { SECRETS } from '../cluster/resource.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { type LockState, parseLockState, UNLOCKED } from './lock-state.js'
import { RELEASE_LABEL, secretValue } from './store.js'

export interface UpdateOptions {
  /** With `false`, a write that fails is neither retried nor logged. */
  retry?: boolean
}

/** Where the runs of a release share its lock. */
export interface LockStore {
  /** As last read or written. Until then, the lock is assumed to be free. */
  readonly state: LockState
  read(signal: AbortSignal): Promise<void>
  /** Changes the lock atomically. If someone else was faster, `change` is called again. */
  update(
    signal: AbortSignal,
    change: (state: LockState) => LockState,
    options?: UpdateOptions,
  ): Promise<void>
  /** Returns a lower bound for the age of the renewal that the last read found. */
  measureAgeMs(signal: AbortSignal): Promise<number>
}

const MAX_UPDATE_ATTEMPTS = 20
// The API server's timestamps are in whole seconds.
const TIMESTAMP_PRECISION_MS = 1000

/**
 * Keeps the lock in a Secret that exists only while a run holds it. A Lease would be the usual
 * choice, but a release already needs permissions on Secrets, and none on Leases.
 */
export class SecretLockStore implements LockStore {
  state = UNLOCKED
  readonly #api: Api
  readonly #ref: ResourceRef
  readonly #release: string
  #secret?: LiveObject
  /** As of the last read, because joining the queue is a write too. */
  #writtenAt?: string

  constructor(api: Api, namespace: string, release: string) {
    this.#api = api
    this.#ref = { resource: SECRETS, namespace, name: `kube-rollout.${release}.lock` }
    this.#release = release
  }

  async read(signal: AbortSignal): Promise<void> {
    this.#setSecret(await this.#api.withSignal(signal).get(this.#ref))
    this.#writtenAt = this.#secret?.metadata.managedFields?.find(
      ({ manager }) => manager === FIELD_MANAGER,
    )?.time
  }

  async update(
    signal: AbortSignal,
    change: (state: LockState) => LockState,
    { retry = true }: UpdateOptions = {},
  ): Promise<void> {
    await retryOnConflict(
      async (attempt) => {
        if (attempt > 1) await this.read(signal)
        const updated = change(this.state)
        if (JSON.stringify(updated) === JSON.stringify(this.state)) return
        this.#setSecret(await this.#write(this.#api.withSignal(signal), updated, retry))
      },
      {
        maxAttempts: MAX_UPDATE_ATTEMPTS,
        shouldRetry: (error) =>
          hasCode(error, 409) || (this.#secret !== undefined && hasCode(error, 404)),
      },
    )
  }

  /**
   * Compares two timestamps of the API server: that of the last write, and that of a dry run. The
   * `Date` header is not used, because it may come from a proxy with another clock.
   */
  async measureAgeMs(signal: AbortSignal): Promise<number> {
    const ref = { ...this.#ref, name: `${this.#ref.name}.clock` }
    const { metadata } = await this.#api
      .withSignal(signal)
      .create(ref, this.#newSecret(ref, UNLOCKED), { dryRun: true })
    const ageMs = Date.parse(metadata.creationTimestamp ?? '') - Date.parse(this.#writtenAt ?? '')
    return ageMs > 0 ? ageMs - TIMESTAMP_PRECISION_MS : 0
  }

  #setSecret(secret?: LiveObject): void {
    this.state = parseLockState(secretValue(secret, 'lock').toString())
    this.#secret = secret
  }

  async #write(api: Api, state: LockState, retry: boolean): Promise<LiveObject | undefined> {
    const ref = this.#ref
    const options = { expects: () => !retry }
    if (!this.#secret) return api.create(ref, this.#newSecret(ref, state), options)
    const { resourceVersion } = this.#secret.metadata
    if (state.runs.length === 0) {
      try {
        await api.deleteVersion(ref, resourceVersion)
        return undefined
      } catch (error) {
        // Without permission to delete it, the Secret stays, and says that no run holds the lock.
        if (!hasCode(error, 403)) throw error
      }
    }
    return api.patch(ref, { metadata: { resourceVersion }, data: encode(state) }, options)
  }

  #newSecret({ name }: ResourceRef, state: LockState): KubeObject {
    return {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, labels: { [RELEASE_LABEL]: this.#release } },
      type: 'kube-rollout/lock',
      data: encode(state),
    }
  }
}

function encode(state: LockState): Record<string, string> {
  return { lock: Buffer.from(JSON.stringify(state)).toString('base64') }
}
