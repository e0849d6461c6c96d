import { createAbortScope } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { groupBy } from '../model/group-by.js'
import { digString } from '../model/json.js'
import type { LiveObject } from '../model/object.js'
import type { Api, Query } from './api.js'
import { hasCode } from './api-error.js'
import { watchOnce, type WatchEvent } from './watch.js'

export interface InformerOptions {
  api: Api
  clock: Clock
  query: Query
  /** Objects that it turns down are not held. */
  keep?: (object: LiveObject) => boolean
  onChange: () => void
  /** The list is allowed but the watch is not, so the feed lists again and again. */
  onPolling: () => void
}

const POLL_INTERVAL = 2000
const HEALTHY_WATCH = 5000

/** A live copy of some objects: one list, then a watch that resumes after any break. */
export class Informer {
  readonly query: Query
  /** When the last complete list began. Nothing held is older than this, even if the watch is dead. */
  listedAt = -Infinity
  /** Why it gave up, if it did. */
  failure?: Error
  /** Settles with the first list, or with the failure. */
  readonly started: Promise<void>

  readonly #options: InformerOptions
  readonly #objects = new Map<string, LiveObject>()
  readonly #removed = new Map<string, LiveObject>()
  #byParent?: Map<string, LiveObject[]>
  #wantedSince = -Infinity
  #watching?: AbortController

  constructor(options: InformerOptions) {
    this.query = options.query
    this.#options = options
    this.started = new Promise((started) => {
      this.#run(started).catch((error: unknown) => {
        this.failure = error as Error
        started()
        options.onChange()
      })
    })
  }

  get(uid: string): LiveObject | undefined {
    return this.#objects.get(uid)
  }

  getByName(name: string): LiveObject | undefined {
    return [...this.#objects.values()].find(({ metadata }) => metadata.name === name)
  }

  /** The last state seen of an object that has since been deleted. */
  getDeleted(uid: string): LiveObject | undefined {
    return this.#removed.get(uid)
  }

  /** The objects that `uid` owns or, in a feed of events, the events about it. */
  getByParent(uid: string): LiveObject[] {
    this.#byParent ??= groupBy(this.#objects.values(), parentsOf)
    return this.#byParent.get(uid) ?? []
  }

  /** Lists again, unless a list has begun since `time`. */
  relistIfOlderThan(time: number): void {
    this.#wantedSince = Math.max(this.#wantedSince, time)
    if (this.listedAt < time) this.#watching?.abort()
  }

  async #run(started: () => void): Promise<never> {
    const { api, clock } = this.#options
    let rapidLists = 0
    for (;;) {
      const resourceVersion = await this.#list()
      started()
      if (this.listedAt < this.#wantedSince) continue
      const watching = (this.#watching = createAbortScope(api.signal))
      try {
        await this.#follow(api.withSignal(watching.signal), resourceVersion)
        rapidLists = clock.now() - this.listedAt < HEALTHY_WATCH ? rapidLists + 1 : 0
        await clock.sleep(pause(rapidLists), watching.signal)
      } catch (error) {
        if (api.signal.aborted || !watching.signal.aborted) throw error
      } finally {
        watching.abort()
      }
    }
  }

  async #list(): Promise<string> {
    const { api, clock, keep, onChange } = this.#options
    const began = clock.now()
    const { items, resourceVersion } = await api.list(this.query, keep)
    const present = new Set(items.map(({ metadata }) => metadata.uid))
    for (const [uid, object] of this.#objects) {
      if (!present.has(uid)) this.#record({ type: 'DELETED', object })
    }
    for (const object of items) this.#record({ type: 'ADDED', object })
    this.listedAt = began
    onChange()
    return resourceVersion
  }

  /** Watches from where the last watch ended. Returns when only a new list can go on from there. */
  async #follow(api: Api, listVersion: string): Promise<void> {
    const { clock, keep, onChange, onPolling } = this.#options
    let resourceVersion = listVersion
    const onEvent = (event: WatchEvent): void => {
      resourceVersion = event.object.metadata.resourceVersion
      if (event.type === 'BOOKMARK' || keep?.(event.object) === false) return
      this.#record(event)
      onChange()
    }
    for (let breaks = 1; ; breaks++) {
      const opened = clock.now()
      const from = resourceVersion
      let error
      try {
        error = await watchOnce(api, clock, { ...this.query, resourceVersion }, onEvent)
      } catch (refusal) {
        if (hasCode(refusal, 410)) return
        if (!hasCode(refusal, 403)) throw refusal
        onPolling()
        return clock.sleep(POLL_INTERVAL, api.signal)
      }
      const lasted = clock.now() - opened > HEALTHY_WATCH
      if (lasted) breaks = 1
      const delay = pause(breaks)
      if (error?.transient) {
        error.attempts = breaks
        api.client.noteRetry(error, error, delay)
      }
      // Where every watch breaks at once, or a proxy holds its events back, lists keep the copy current.
      const silent = lasted && resourceVersion === from
      if (typeof error?.code === 'number' || breaks >= 3 || silent) return
      await clock.sleep(delay, api.signal)
    }
  }

  #record({ type, object }: WatchEvent): void {
    const { uid } = object.metadata
    if (type === 'DELETED') {
      this.#objects.delete(uid)
      this.#removed.set(uid, object)
    } else {
      this.#objects.set(uid, object)
      this.#removed.delete(uid)
    }
    this.#byParent = undefined
  }
}

/** Real time passes between tries, so that a stream that ends at once cannot make a hot loop. */
function pause(failuresInARow: number): number {
  return Math.min(50 * 2 ** failuresInARow, POLL_INTERVAL)
}

function parentsOf(object: LiveObject): string[] {
  const subject = digString(object, 'involvedObject', 'uid')
  return subject ? [subject] : (object.metadata.ownerReferences ?? []).map(({ uid }) => uid)
}
