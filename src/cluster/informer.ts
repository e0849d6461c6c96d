import { createAbortScope } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { groupBy } from '../model/group-by.js'
import { digString } from '../model/json.js'
import type { LiveObject } from '../model/object.js'
import type { Api, Query } from './api.js'
import { type ApiError, hasCode, isOutage } from './api-error.js'
import { pauseAfter, readThroughOutage } from './outage.js'
import { MAX_WATCH_ATTEMPTS_BEFORE_RELIST, watchOnce, type WatchEvent } from './watch.js'

export interface InformerOptions {
  api: Api
  clock: Clock
  query: Query
  /** Only the objects for which this returns true are cached. */
  keep?: (object: LiveObject) => boolean
  /** Called after each list, after each change to a cached object, and if the informer fails. */
  onChange: () => void
  /** Called each time that a watch is forbidden. The informer then polls with lists instead. */
  onPolling: () => void
}

/** A period in which an informer's lists keep running out of retries. */
export interface Outage {
  since: number
  /** The latest error. */
  error: ApiError
}

const POLL_INTERVAL_MS = 2000
/** A watch that ends sooner than this counts as a failure, which lengthens the backoff. */
const MIN_HEALTHY_WATCH_MS = 5000

/**
 * Keeps an up-to-date cache of the objects that match a query. It lists them, then watches them,
 * and resumes the watch or lists again whenever the watch is interrupted. Only a permanent error
 * stops it.
 *
 * client-node's informer is not used because it stops permanently when a list or watch request
 * fails with a transient error, such as a 503.
 */
export class Informer {
  readonly query: Query
  /**
   * When the last complete list started. The cache is at least this recent, even if the watch has
   * died silently since.
   */
  listedAt = -Infinity
  /** The error that stopped the informer, if it has stopped. */
  failure?: Error
  /** Set until a list succeeds again. The informer keeps trying meanwhile. */
  outage?: Outage
  /** Resolves when the first list completes, or when `unusableBecause` is set. It never rejects. */
  readonly started: Promise<void>

  readonly #options: InformerOptions
  readonly #objectsByUid = new Map<string, LiveObject>()
  readonly #deletedByUid = new Map<string, LiveObject>()
  /** Built on demand, and discarded whenever the cache changes. */
  #objectsByParentUid?: Map<string, LiveObject[]>
  /** Callers have asked for a list that started at or after this time. */
  #minListedAt = -Infinity
  #watchScope?: AbortController

  constructor(options: InformerOptions) {
    this.query = options.query
    this.#options = options
    this.started = new Promise((resolve) => {
      this.#listAndWatch(resolve).catch((error: unknown) => {
        this.failure = error as Error
        resolve()
        options.onChange()
      })
    })
  }

  /** Why the cache cannot be used: the informer has stopped, or its first list has not got through. */
  get unusableBecause(): Error | undefined {
    return this.failure ?? (this.listedAt === -Infinity ? this.outage?.error : undefined)
  }

  get(uid: string): LiveObject | undefined {
    return this.#objectsByUid.get(uid)
  }

  getByName(name: string): LiveObject | undefined {
    return [...this.#objectsByUid.values()].find(({ metadata }) => metadata.name === name)
  }

  /** Returns the last known state of an object that has been deleted. */
  getDeleted(uid: string): LiveObject | undefined {
    return this.#deletedByUid.get(uid)
  }

  /** Returns the objects that `uid` owns or, for an informer of Events, the Events about `uid`. */
  getByParent(uid: string): LiveObject[] {
    this.#objectsByParentUid ??= groupBy(this.#objectsByUid.values(), getParentUids)
    return this.#objectsByParentUid.get(uid) ?? []
  }

  /** Triggers a new list, unless one has started since `time`. */
  relistIfOlderThan(time: number): void {
    this.#minListedAt = Math.max(this.#minListedAt, time)
    if (this.listedAt < time) this.#watchScope?.abort()
  }

  async #listAndWatch(onStarted: () => void): Promise<never> {
    const { api, clock, onChange } = this.#options
    const onOutage = (error: ApiError): void => {
      this.outage = { since: this.outage?.since ?? clock.now(), error }
      onStarted()
      onChange()
    }
    let rapidRelists = 0
    for (;;) {
      const resourceVersion = await readThroughOutage({ api, clock }, () => this.#list(), onOutage)
      onStarted()
      if (this.listedAt < this.#minListedAt) continue
      const scope = (this.#watchScope = createAbortScope(api.signal))
      try {
        await this.#watchUntilRelist(api.withSignal(scope.signal), resourceVersion)
        rapidRelists = clock.now() - this.listedAt < MIN_HEALTHY_WATCH_MS ? rapidRelists + 1 : 0
        await clock.sleep(getReconnectDelayMs(rapidRelists), scope.signal)
      } catch (error) {
        // If only this scope was aborted, `relistIfOlderThan` has asked for a new list.
        if (api.signal.aborted || !scope.signal.aborted) throw error
      } finally {
        scope.abort()
      }
    }
  }

  /** Replaces the cache with a new list, and returns the list's resourceVersion. */
  async #list(): Promise<string> {
    const { api, clock, keep, onChange } = this.#options
    const startedAt = clock.now()
    const { items, resourceVersion } = await api.list(this.query, keep)
    const listedUids = new Set(items.map(({ metadata }) => metadata.uid))
    for (const [uid, object] of this.#objectsByUid) {
      if (!listedUids.has(uid)) this.#updateCache({ type: 'DELETED', object })
    }
    for (const object of items) this.#updateCache({ type: 'ADDED', object })
    this.listedAt = startedAt
    this.outage = undefined
    onChange()
    return resourceVersion
  }

  /** Opens one watch after another, each resuming from the last. Returns when a list is needed. */
  async #watchUntilRelist(api: Api, listVersion: string): Promise<void> {
    const { clock, keep, onChange, onPolling } = this.#options
    let resourceVersion = listVersion
    const onEvent = (event: WatchEvent): void => {
      resourceVersion = event.object.metadata.resourceVersion
      if (event.type === 'BOOKMARK' || keep?.(event.object) === false) return
      this.#updateCache(event)
      onChange()
    }
    for (let attempts = 1; ; attempts++) {
      const openedAt = clock.now()
      const startVersion = resourceVersion
      let streamError
      try {
        streamError = await watchOnce(api, clock, { ...this.query, resourceVersion }, onEvent)
      } catch (openError) {
        // A 410 means that the resourceVersion is too old to resume from.
        if (hasCode(openError, 410)) return
        if (isOutage(openError)) return pauseAfter({ api, clock }, openError)
        if (!hasCode(openError, 403)) throw openError
        onPolling()
        return clock.sleep(POLL_INTERVAL_MS, api.signal)
      }
      const stayedOpen = clock.now() - openedAt > MIN_HEALTHY_WATCH_MS
      if (stayedOpen) attempts = 1
      const delayMs = getReconnectDelayMs(attempts)
      if (streamError?.isTransient) {
        streamError.attempts = attempts
        api.client.reportRetry(streamError, streamError, delayMs)
      }
      // A new list keeps the cache current when watches do not: the server sent an ERROR event,
      // every watch ends immediately, or no events arrive because a proxy may be buffering them.
      const gotErrorEvent = typeof streamError?.code === 'number'
      const wasSilent = stayedOpen && resourceVersion === startVersion
      if (gotErrorEvent || attempts >= MAX_WATCH_ATTEMPTS_BEFORE_RELIST || wasSilent) return
      await clock.sleep(delayMs, api.signal)
    }
  }

  #updateCache({ type, object }: WatchEvent): void {
    const { uid } = object.metadata
    if (type === 'DELETED') {
      this.#objectsByUid.delete(uid)
      this.#deletedByUid.set(uid, object)
    } else {
      this.#objectsByUid.set(uid, object)
      this.#deletedByUid.delete(uid)
    }
    this.#objectsByParentUid = undefined
  }
}

/** The delay is never zero, so that a watch that ends immediately cannot cause a busy loop. */
function getReconnectDelayMs(consecutiveFailures: number): number {
  return Math.min(50 * 2 ** consecutiveFailures, POLL_INTERVAL_MS)
}

/** Returns the UID of an Event's involved object, or the UIDs of any other object's owners. */
function getParentUids(object: LiveObject): string[] {
  const involvedUid = digString(object, 'involvedObject', 'uid')
  return involvedUid ? [involvedUid] : (object.metadata.ownerReferences ?? []).map(({ uid }) => uid)
}
