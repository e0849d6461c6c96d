import memoize from 'memoize'
import { Api, type Query } from '../../cluster/api.js'
import { Client, type ClientOptions } from '../../cluster/client.js'
import { Discovery } from '../../cluster/discovery.js'
import { collectionKey } from '../../cluster/resource.js'
import { type LiveObject, objectIdOf, type ObjectRef } from '../../model/object.js'

/** Reads the cluster for the lint rules. A method rejects if it cannot give the whole answer. */
export interface ClusterReader {
  /** Returns undefined if the object or its kind does not exist. */
  get(ref: ObjectRef): Promise<LiveObject | undefined>
  list(query: Query): Promise<LiveObject[]>
}

export interface ReaderContext extends Pick<ClientOptions, 'clock' | 'random' | 'reporter'> {
  api: Api
}

/** Finding the answer would take too long. */
export class LookupLimitError extends Error {}

const MAX_LISTED_OBJECTS = 200
const NO_RETRIES = { maxRetries: 0, retryBaseDelay: 0, retryMaxDelay: 0, retryTimeout: 0 }

/** Sends each request once, so that a failure costs no time and is not reported as a retry. */
export function createClusterReader(context: ReaderContext, signal: AbortSignal): ClusterReader {
  const { clock, random, reporter } = context
  const options = { policy: NO_RETRIES, clock, random, reporter }
  const api = new Api(new Client(context.api.client.connection, options), signal)
  const discovery = new Discovery(api)

  async function get({ apiVersion, kind, ...location }: ObjectRef): ReturnType<Api['get']> {
    const resource = await discovery.findInAnyVersion(apiVersion, kind)
    return resource && api.get({ resource, ...location })
  }

  async function list(query: Query): Promise<LiveObject[]> {
    const { items, continueToken } = await api.listPage(query, MAX_LISTED_OBJECTS)
    if (continueToken) throw new LookupLimitError()
    return items
  }

  return {
    get: memoize(get, { cacheKey: ([ref]) => objectIdOf(ref) }),
    list: memoize(list, {
      cacheKey: ([query]) => `${collectionKey(query)}?${query.labelSelector ?? ''}`,
    }),
  }
}
