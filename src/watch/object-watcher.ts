import type { Api } from '../cluster/api.js'
import type { Discovery } from '../cluster/discovery.js'
import type { Informer } from '../cluster/informer.js'
import { STORAGE_CLASSES } from '../cluster/resource.js'
import type { Finding, HealthContext } from '../health/core/health.js'
import { assessDescendants } from '../health/descendants.js'
import { unlessAborted } from '../model/abort.js'
import { dig, digList, digString } from '../model/json.js'
import { isCustomResource, type KubeEvent, podSpecPath } from '../model/kinds.js'
import { groupOf, type LiveObject } from '../model/object.js'
import { type AppliedObject, isAfterChange } from './core/applied-object.js'
import { findChildKinds } from './child-kinds.js'
import type { InformerPool } from './informer-pool.js'
import { type Observation, uniqueByUid } from './core/observation.js'

export interface ObjectWatcherOptions {
  api: Api
  discovery: Discovery
  informers: InformerPool
  /** When the object was added to the `RolloutWatcher`, which is after it was written. */
  startedAt: number
}

// Events are watched only after this delay, because a quick, healthy rollout does not need them.
const EVENT_WATCH_DELAY_MS = 1000

/**
 * Reads one applied object, its children and their events from informers. To save requests, it
 * watches events and a custom resource's children only when the object is not ready.
 */
export class ObjectWatcher {
  readonly #applied: AppliedObject
  readonly #options: ObjectWatcherOptions
  readonly #objectInformer: Informer
  readonly #childInformers: Set<Informer>
  readonly #eventInformers = new Set<Informer>()
  /** The state of the search for a custom resource's child kinds. Undefined until it starts. */
  #childKindSearch?: 'running' | 'finished'
  #waitsForFirstConsumer?: boolean

  constructor(applied: AppliedObject, options: ObjectWatcherOptions) {
    this.#applied = applied
    this.#options = options
    this.#objectInformer = options.informers.watchObject(applied)
    this.#childInformers = new Set(options.informers.watchPods(applied.manifest.object, applied.id))
  }

  /**
   * Returns what the informers currently know. It also starts watching the pods of any workload that
   * an operator has created since the last call, and warns about informers that have failed.
   */
  observe(): Observation {
    const isCustom = isCustomResource(this.#applied.live)
    const hasChildKinds = this.#childKindSearch === 'finished'
    const context = this.#createHealthContext()
    const { live, isDeleted } = this.#findLatestVersion()
    if (hasChildKinds) this.#watchPodsOfChildren(live, context)
    // A custom resource's child kinds are guesses, so being unable to list one is not worth a warning.
    this.#warnAboutFailures([...(isCustom ? [] : this.#childInformers), ...this.#eventInformers])

    const working = [...this.#childInformers].filter((each) => !each.unusableBecause)
    const sources = [this.#objectInformer, ...working]
    const listedAt = Math.min(...sources.map((each) => each.listedAt))
    return {
      live,
      isDeleted,
      context,
      replacement: isDeleted ? this.#objectInformer.getByName(live.metadata.name) : undefined,
      listedAt,
      isComplete: listedAt > -Infinity && (!isCustom || hasChildKinds),
      canListPods: working.length === this.#childInformers.size,
      watchError: this.#objectInformer.failure,
      outage: sources.find(({ outage }) => outage)?.outage,
    }
  }

  /** Lists the object and its children again, except where a list has started since `time`. */
  relistIfOlderThan(time: number): void {
    for (const informer of [this.#objectInformer, ...this.#childInformers]) {
      informer.relistIfOlderThan(time)
    }
  }

  /** Starts watching the children and events that can explain why the object is not ready. */
  watchDiagnostics(now: number, findings: readonly Finding[]): void {
    const { live, ref } = this.#applied
    const { informers, startedAt } = this.#options
    if (isCustomResource(live) && !this.#childKindSearch) void this.#watchChildKinds()
    const isPullDenied = findings.some(
      ({ reason, severity }) => reason === 'ImagePullFailed' && severity === 'recoverable',
    )
    const isSlow = now - startedAt >= EVENT_WATCH_DELAY_MS
    if (isSlow || isPullDenied || live.kind === 'PersistentVolumeClaim') this.#watchEvents()
    // The pod's status keeps the old error while a pull is retried. Only this Normal event shows it.
    if (isPullDenied) {
      this.#eventInformers.add(informers.watchEvents(ref.namespace, 'reason=Pulling'))
    }
  }

  /** Waits until the events have been listed, listing them has failed, or the signal aborts. */
  async waitForEvents(signal: AbortSignal): Promise<void> {
    this.#watchEvents()
    const listed = Promise.all([...this.#eventInformers].map(({ started }) => started))
    await unlessAborted(signal, listed).catch(() => undefined)
  }

  #watchEvents(): void {
    if (this.#eventInformers.size > 0) return
    const { live, ref } = this.#applied
    const fieldSelectors = ['type=Warning']
    // Only this Normal event distinguishes a container that a probe killed from one that crashed.
    if (isCustomResource(live) || hasLivenessOrStartupProbe(live)) {
      fieldSelectors.push('reason=Killing')
    }
    if (live.kind === 'PersistentVolumeClaim') {
      fieldSelectors.push('reason=WaitForFirstConsumer')
      void this.#readVolumeBindingMode()
    }
    for (const fieldSelector of fieldSelectors) {
      this.#eventInformers.add(this.#options.informers.watchEvents(ref.namespace, fieldSelector))
    }
  }

  async #watchChildKinds(): Promise<void> {
    this.#childKindSearch = 'running'
    const { resource: owner, namespace } = this.#applied.ref
    const { discovery, informers } = this.#options
    const group = groupOf(owner.apiVersion)
    for (const resource of await findChildKinds(owner, discovery).catch(() => [])) {
      this.#childInformers.add(informers.watchOwnedByGroup(group, { resource, namespace }))
    }
    this.#childKindSearch = 'finished'
  }

  #watchPodsOfChildren(live: LiveObject, context: HealthContext): void {
    const { objects: children } = assessDescendants(live, context)
    for (const informer of children.flatMap((child) => this.#options.informers.watchPods(child))) {
      this.#childInformers.add(informer)
    }
  }

  #warnAboutFailures(informers: readonly Informer[]): void {
    // When the run is aborted, every informer fails for that reason alone.
    if (this.#options.api.signal.aborted) return
    for (const { query, unusableBecause } of informers) {
      if (unusableBecause) this.#options.informers.warnCannotList(query, unusableBecause)
    }
  }

  /** The informer can lag behind this run's write, in which case the write's response is newer. */
  #findLatestVersion(): Pick<Observation, 'live' | 'isDeleted'> {
    const informer = this.#objectInformer
    const written = this.#applied.live
    const current = informer.get(written.metadata.uid)
    const lastSeen = current ?? informer.getDeleted(written.metadata.uid)
    // An object that was never seen counts as deleted only if a list after the write lacks it too.
    const wasListedAfterWrite = informer.listedAt > this.#options.startedAt
    return {
      live: lastSeen && !isOlderVersion(lastSeen, written) ? lastSeen : written,
      isDeleted: !current && (lastSeen !== undefined || wasListedAfterWrite),
    }
  }

  #createHealthContext(): HealthContext {
    return {
      childrenOf: (owner) => findByParent(this.#childInformers, owner),
      eventsOf: (subject) => findByParent(this.#eventInformers, subject) as KubeEvent[],
      isAfterChange: (timestamp) => isAfterChange(this.#applied, timestamp),
      before: this.#applied.before,
      waitsForFirstConsumer: this.#waitsForFirstConsumer,
    }
  }

  /** Reads a PVC's StorageClass, to find out whether the PVC stays unbound until a pod uses it. */
  async #readVolumeBindingMode(): Promise<void> {
    const name = digString(this.#applied.live, 'spec', 'storageClassName')
    if (!name) return
    const ref = { resource: STORAGE_CLASSES, namespace: '', name }
    const storageClass = await this.#options.api.get(ref).catch(() => undefined)
    if (!storageClass) return
    this.#waitsForFirstConsumer = storageClass.volumeBindingMode === 'WaitForFirstConsumer'
  }
}

/** Finds the objects that `parent` owns or, in event informers, the events about it. */
function findByParent(informers: Iterable<Informer>, parent: LiveObject): LiveObject[] {
  const lists = [...informers]
    .map((informer) => (informer.failure ? [] : informer.getByParent(parent.metadata.uid)))
    .filter(({ length }) => length > 0)
  // Two informers can contain the same object if their queries overlap.
  return lists.length > 1 ? uniqueByUid(lists.flat()) : (lists[0] ?? [])
}

function isOlderVersion({ metadata: a }: LiveObject, { metadata: b }: LiveObject): boolean {
  // Resource versions are numbers on every conformant server. On any other, the first comparison is
  // false, and the generation decides.
  return (
    Number(a.resourceVersion) < Number(b.resourceVersion) ||
    (a.generation ?? 0) < (b.generation ?? 0)
  )
}

function hasLivenessOrStartupProbe(workload: LiveObject): boolean {
  const spec = dig(workload, ...(podSpecPath(workload) ?? []))
  return [...digList(spec, 'initContainers'), ...digList(spec, 'containers')].some(
    (container) => dig(container, 'livenessProbe') ?? dig(container, 'startupProbe'),
  )
}
