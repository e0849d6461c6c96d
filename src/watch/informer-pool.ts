import { type Api, describeQuery, type Query } from '../cluster/api.js'
import { Informer } from '../cluster/informer.js'
import { collectionKey, EVENTS, isFetchedByName, PODS, REPLICA_SETS } from '../cluster/resource.js'
import type { Clock } from '../model/clock.js'
import { isWorkload } from '../model/kinds.js'
import { groupOf, type KubeObject, type LiveObject } from '../model/object.js'
import type { Reporter } from '../events/reporter.js'
import { podSelectors } from './selectors.js'
import type { ResolvedObject } from '../model/plan.js'

export interface FeedsOptions {
  api: Api
  clock: Clock
  reporter: Reporter
  onChange: () => void
}

/** Opens each list + watch once, for all the objects that need it. */
export class Feeds {
  readonly #options: FeedsOptions
  readonly #open = new Map<string, Informer>()
  readonly #names = new Map<string, Set<string>>()
  readonly #selectors = new Map<KubeObject, string | undefined>()

  constructor(subjects: readonly ResolvedObject[], options: FeedsOptions) {
    this.#options = options
    for (const { ref: address } of subjects) {
      const key = collectionKey(address)
      this.#names.set(key, (this.#names.get(key) ?? new Set<string>()).add(address.name))
    }
    const workloads = subjects.map(({ manifest }) => manifest.object).filter(ownsPods)
    for (const namespace of new Set(workloads.map(({ metadata }) => metadata.namespace))) {
      const local = workloads.filter(({ metadata }) => metadata.namespace === namespace)
      podSelectors(local).forEach((selector, workload) => this.#selectors.set(workload, selector))
    }
  }

  /** The feed that holds the subject itself. */
  own({ ref: address }: ResolvedObject): Informer {
    const { resource, namespace, name } = address
    const names = this.#names.get(collectionKey(address))
    if (!names || names.size === 1 || isFetchedByName(resource)) {
      // RBAC's own names may hold what a field selector reads as syntax.
      const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`
      return this.#feed({ resource, namespace, fieldSelector })
    }
    return this.#feed({ resource, namespace }, 'ours', ({ metadata }) => names.has(metadata.name))
  }

  /** The feeds of a built-in workload's pods, and of the ReplicaSets in between. */
  below(workload: KubeObject): Informer[] {
    if (!ownsPods(workload)) return []
    const namespace = workload.metadata.namespace ?? ''
    const labelSelector = this.#selectors.get(workload) ?? podSelectors([workload]).get(workload)
    const resources = workload.kind === 'Deployment' ? [PODS, REPLICA_SETS] : [PODS]
    return resources.map((resource) => this.#feed({ resource, namespace, labelSelector }))
  }

  /** Whatever the operator of an API group has made of one kind. */
  madeBy(group: string, query: Query): Informer {
    return this.#feed(query, group, ({ metadata }) =>
      (metadata.ownerReferences ?? []).some(({ apiVersion }) => groupOf(apiVersion) === group),
    )
  }

  events(namespace: string, fieldSelector: string): Informer {
    // The events of a cluster-scoped object go to `default`.
    return this.#feed({ resource: EVENTS, namespace: namespace || 'default', fieldSelector })
  }

  /** Says once for each kind and namespace that it cannot be seen. */
  warnOf({ query }: Pick<Informer, 'query'>, message: string, detail?: string): void {
    const text = `${message} ${describeQuery(query)}`
    this.#options.reporter.warnOnce({ message: text, detail })
  }

  #feed(query: Query, filter = '', keep?: (object: LiveObject) => boolean): Informer {
    const key = [collectionKey(query), query.labelSelector, query.fieldSelector, filter].join(' ')
    const onPolling = (): void => this.warnOf({ query }, 'polling, for want of the right to watch')
    const feed = this.#open.get(key) ?? new Informer({ ...this.#options, query, keep, onPolling })
    this.#open.set(key, feed)
    return feed
  }
}

function ownsPods(object: KubeObject): boolean {
  return isWorkload(object) && object.kind !== 'Pod'
}
