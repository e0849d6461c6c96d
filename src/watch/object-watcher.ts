import type { Api } from '../cluster/api.js'
import type { Discovery } from '../cluster/discovery.js'
import type { Informer } from '../cluster/informer.js'
import { STORAGE_CLASSES } from '../cluster/resource.js'
import { descendantsOf } from '../health/descendants.js'
import type { Finding, HealthContext } from '../health/core/health.js'
import { unlessAborted } from '../model/abort.js'
import { dig, digList, digString } from '../model/json.js'
import { isCustomResource, type KubeEvent, podSpecPath } from '../model/kinds.js'
import { groupOf, type LiveObject } from '../model/object.js'
import type { Feeds } from './feeds.js'
import { kinOf } from './kin.js'
import type { Look } from './look.js'
import { type AppliedObject, isAfterChange } from './applied-object.js'

export interface SightOptions {
  api: Api
  discovery: Discovery
  feeds: Feeds
  start: number
}

// Most rollouts that are healthy and quick never need their events.
const EVENTS_AFTER = 1000

/** All that is seen of one applied object. It opens more feeds as the object keeps us waiting. */
export class Sight {
  readonly #applied: AppliedObject
  readonly #options: SightOptions
  readonly #own: Informer
  readonly #below: Set<Informer>
  readonly #events = new Set<Informer>()
  #kin?: 'sought' | 'found'
  #waitsForFirstConsumer?: boolean

  constructor(applied: AppliedObject, options: SightOptions) {
    this.#applied = applied
    this.#options = options
    this.#own = options.feeds.own(applied)
    this.#below = new Set(options.feeds.below(applied.manifest.object))
  }

  look(): Look {
    const custom = isCustomResource(this.#applied.live)
    const around = this.#surroundings()
    const { live, gone } = this.#latest()
    if (this.#kin === 'found') {
      const { objects } = descendantsOf(live, around)
      for (const feed of objects.flatMap((child) => this.#options.feeds.below(child))) {
        this.#below.add(feed)
      }
    }
    // An operator's children that we may not list are nothing to complain of.
    for (const feed of [...(custom ? [] : this.#below), ...this.#events]) {
      if (feed.failure && !this.#options.api.signal.aborted) {
        this.#options.feeds.warnOf(
          feed,
          'failures are harder to explain: cannot list',
          feed.failure.message,
        )
      }
    }
    const working = [...this.#below].filter(({ failure }) => !failure)
    const listedAt = Math.min(...[this.#own, ...working].map((feed) => feed.listedAt))
    return {
      live,
      gone,
      around,
      replacement: gone ? this.#own.getByName(live.metadata.name) : undefined,
      listedAt,
      complete: listedAt > -Infinity && (!custom || this.#kin === 'found'),
      seesPods: working.length === this.#below.size,
      lost: this.#own.failure,
    }
  }

  /** Has all of it listed again, unless that has happened since `time`. */
  freshen(time: number): void {
    for (const feed of [this.#own, ...this.#below]) feed.relistIfOlderThan(time)
  }

  /** The object is not ready, so more of its surroundings are worth watching. */
  widen(now: number, findings: readonly Finding[]): void {
    const { live, ref: address } = this.#applied
    if (isCustomResource(live) && !this.#kin) void this.#seekKin()
    const denied = findings.some(
      ({ reason, severity }) => reason === 'ImagePullFailed' && severity === 'recoverable',
    )
    const slow = now - this.#options.start >= EVENTS_AFTER
    if (slow || denied || live.kind === 'PersistentVolumeClaim') this.#openEvents()
    // Only a Normal event tells that a pull which was denied is now under way.
    if (denied) this.#events.add(this.#options.feeds.events(address.namespace, 'reason=Pulling'))
  }

  /** Resolves once the events have been listed, or cannot be had in time. */
  async eventsListed(signal: AbortSignal): Promise<void> {
    this.#openEvents()
    const listed = Promise.all([...this.#events].map(({ started }) => started))
    await unlessAborted(signal, listed).catch(() => undefined)
  }

  #openEvents(): void {
    if (this.#events.size > 0) return
    const { live, ref: address } = this.#applied
    const { feeds } = this.#options
    const selectors = ['type=Warning']
    // Only a Normal event tells a kill by a probe from a crash.
    if (isCustomResource(live) || hasDeadlyProbe(live)) selectors.push('reason=Killing')
    if (live.kind === 'PersistentVolumeClaim') {
      selectors.push('reason=WaitForFirstConsumer')
      void this.#readStorageClass()
    }
    for (const each of selectors) this.#events.add(feeds.events(address.namespace, each))
  }

  /** The feed may still be behind the answer to our own write. */
  #latest(): Pick<Look, 'live' | 'gone'> {
    const { live: written } = this.#applied
    const { uid } = written.metadata
    const seen = this.#own.get(uid)
    const last = seen ?? this.#own.getDeleted(uid)
    const gone = !seen && (last !== undefined || this.#own.listedAt > this.#options.start)
    return { live: last && !isOlder(last, written) ? last : written, gone }
  }

  #surroundings(): HealthContext {
    const under = (feeds: Iterable<Informer>, { metadata }: LiveObject): LiveObject[] => {
      const lists = [...feeds]
        .map((feed) => (feed.failure ? [] : feed.getByParent(metadata.uid)))
        .filter(({ length }) => length > 0)
      if (lists.length <= 1) return lists[0] ?? []
      // Two feeds can hold one object.
      const found = lists.flat()
      return [...new Map(found.map((object) => [object.metadata.uid, object])).values()]
    }
    return {
      childrenOf: (owner) => under(this.#below, owner),
      eventsOf: (subject) => under(this.#events, subject) as KubeEvent[],
      isAfterChange: (timestamp) => isAfterChange(this.#applied, timestamp),
      before: this.#applied.before,
      waitsForFirstConsumer: this.#waitsForFirstConsumer,
    }
  }

  async #seekKin(): Promise<void> {
    this.#kin = 'sought'
    const { resource, namespace } = this.#applied.ref
    const { discovery, feeds } = this.#options
    for (const kind of await kinOf(resource, discovery).catch(() => [])) {
      this.#below.add(feeds.madeBy(groupOf(resource.apiVersion), { resource: kind, namespace }))
    }
    this.#kin = 'found'
  }

  async #readStorageClass(): Promise<void> {
    const name = digString(this.#applied.live, 'spec', 'storageClassName')
    if (!name) return
    const address = { resource: STORAGE_CLASSES, namespace: '', name }
    const found = await this.#options.api.get(address).catch(() => undefined)
    if (found) this.#waitsForFirstConsumer = found.volumeBindingMode === 'WaitForFirstConsumer'
  }
}

function isOlder({ metadata: a }: LiveObject, { metadata: b }: LiveObject): boolean {
  // Versions are numbers on every conformant server. Elsewhere this is false, and the generation tells.
  return (
    Number(a.resourceVersion) < Number(b.resourceVersion) ||
    (a.generation ?? 0) < (b.generation ?? 0)
  )
}

function hasDeadlyProbe(workload: LiveObject): boolean {
  const spec = dig(workload, ...(podSpecPath(workload) ?? []))
  return [...digList(spec, 'initContainers'), ...digList(spec, 'containers')].some(
    (container) => dig(container, 'livenessProbe') ?? dig(container, 'startupProbe'),
  )
}
