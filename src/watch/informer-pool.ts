import memoize from 'memoize'
import { type Api, describeQuery, type Query } from '../cluster/api.js'
import { Informer } from '../cluster/informer.js'
import { collectionKey, EVENTS, isFetchedByName, PODS, REPLICA_SETS } from '../cluster/resource.js'
import type { Reporter } from '../events/reporter.js'
import type { Clock } from '../model/clock.js'
import { isWorkload } from '../model/kinds.js'
import { groupOf, type KubeObject, type LiveObject, type ObjectId } from '../model/object.js'
import type { ResolvedObject } from '../plan/plan.js'
import { podSelectorOf, sharedPodSelectors } from './pod-selectors.js'

export interface InformerPoolOptions {
  api: Api
  clock: Clock
  reporter: Reporter
  /** Called whenever any informer's objects change, or an informer fails. */
  onChange: () => void
}

/** Selects the objects that an informer stores, where the API server cannot select them. */
interface ClientFilter {
  /** Informers with the same query are shared only if their filters have the same key. */
  key: string
  keep: (object: LiveObject) => boolean
}

/** Starts informers on demand, and shares each one among all the objects that need the same query. */
export class InformerPool {
  readonly #options: InformerPoolOptions
  readonly #namesByCollection = new Map<string, Set<string>>()
  readonly #podSelectors = new Map<ObjectId, string | undefined>()

  readonly #getOrStart = memoize(
    (query: Query, filter?: ClientFilter): Informer => this.#start(query, filter),
    {
      cacheKey: ([query, filter]) =>
        [collectionKey(query), query.labelSelector, query.fieldSelector, filter?.key].join(' '),
    },
  )

  /** `objects` are all the objects that may be watched. They determine which queries can be shared. */
  constructor(objects: readonly ResolvedObject[], options: InformerPoolOptions) {
    this.#options = options
    for (const { ref } of objects) {
      const key = collectionKey(ref)
      const names = this.#namesByCollection.get(key) ?? new Set<string>()
      this.#namesByCollection.set(key, names.add(ref.name))
    }
    const workloads = objects
      .map(({ id, manifest }) => ({ id, object: manifest.object }))
      .filter(({ object }) => ownsPods(object))
    for (const namespace of new Set(workloads.map(({ object }) => object.metadata.namespace))) {
      const inNamespace = workloads.filter(({ object }) => object.metadata.namespace === namespace)
      sharedPodSelectors(inNamespace).forEach((selector, id) =>
        this.#podSelectors.set(id, selector),
      )
    }
  }

  /** Returns an informer that contains the object itself. */
  watchObject({ ref }: ResolvedObject): Informer {
    const { resource, namespace, name } = ref
    const names = this.#namesByCollection.get(collectionKey(ref))
    // A candidate is not among the objects that the pool was created with.
    if (!names?.has(name) || names.size === 1 || isFetchedByName(resource)) {
      // The names of RBAC objects can contain characters that are syntax in a field selector.
      const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`
      return this.#getOrStart({ resource, namespace, fieldSelector })
    }
    const keep = ({ metadata }: LiveObject): boolean => names.has(metadata.name)
    return this.#getOrStart({ resource, namespace }, { key: 'deployed objects', keep })
  }

  /**
   * Returns informers for a built-in workload's pods and, for a Deployment, its ReplicaSets. Pass the
   * `id` of a workload that is part of the deploy, so that it shares informers with the others.
   */
  watchPods(workload: KubeObject, id?: ObjectId): Informer[] {
    if (!ownsPods(workload)) return []
    const namespace = workload.metadata.namespace ?? ''
    const sharedSelector = id === undefined ? undefined : this.#podSelectors.get(id)
    const labelSelector = sharedSelector ?? podSelectorOf(workload)
    const resources = workload.kind === 'Deployment' ? [PODS, REPLICA_SETS] : [PODS]
    return resources.map((resource) => this.#getOrStart({ resource, namespace, labelSelector }))
  }

  /** Returns an informer for the objects that match `query` and have an owner in the API group. */
  watchOwnedByGroup(group: string, query: Query): Informer {
    const keep = ({ metadata }: LiveObject): boolean =>
      (metadata.ownerReferences ?? []).some(({ apiVersion }) => groupOf(apiVersion) === group)
    return this.#getOrStart(query, { key: group, keep })
  }

  watchEvents(namespace: string, fieldSelector: string): Informer {
    // Events about a cluster-scoped object are stored in the `default` namespace.
    return this.#getOrStart({ resource: EVENTS, namespace: namespace || 'default', fieldSelector })
  }

  /** Warns that an informer could not list its objects, once for each kind and namespace. */
  warnCannotList(query: Query, error: Error): void {
    this.#options.reporter.warnOnce({
      message: `cannot list ${describeQuery(query)}, so failures will be reported in less detail`,
      detail: error.message,
    })
  }

  #start(query: Query, filter?: ClientFilter): Informer {
    const { api, clock, reporter, onChange } = this.#options
    const message = `no permission to watch ${describeQuery(query)}; polling instead`
    const onPolling = (): void => reporter.warnOnce({ message })
    return new Informer({ api, clock, query, keep: filter?.keep, onChange, onPolling })
  }
}

function ownsPods(object: KubeObject): boolean {
  return isWorkload(object) && object.kind !== 'Pod'
}
