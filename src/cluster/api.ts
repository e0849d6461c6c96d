import {
  describeObject,
  type KubeObject,
  type LiveObject,
  type ObjectRef,
} from '../model/object.js'
import { ignoring } from './api-error.js'
import type { Client, Request } from './client.js'
import { pathOf, PODS, qualifiedName, type ApiResource } from './resource.js'

export const FIELD_MANAGER = 'kube-rollout'

/** Where one object is found. */
export interface ResourceRef {
  resource: ApiResource
  namespace: string
  name: string
}

/** Which objects of a kind a list or a watch is about. */
export interface Query {
  resource: ApiResource
  namespace: string
  labelSelector?: string
  fieldSelector?: string
}

export interface WriteOptions extends Pick<Request, 'expects' | 'onWarning'> {
  dryRun?: boolean
  force?: boolean
}

export interface Page {
  items: LiveObject[]
  resourceVersion: string
  /** Where the next page starts, if there is one. */
  next?: string
}

interface ListBody {
  metadata: { resourceVersion: string; continue?: string }
  items?: LiveObject[] | null
}

const PAGE_SIZE = 500

export function toObjectRef({
  resource: { apiVersion, kind },
  namespace,
  name,
}: ResourceRef): ObjectRef {
  return { apiVersion, kind, namespace, name }
}

export function describeQuery({ resource, namespace }: Query): string {
  return qualifiedName(resource) + (namespace ? ` in ${namespace}` : '')
}

/** The API's verbs, for as long as one signal lasts. */
export class Api {
  readonly client: Client
  readonly signal: AbortSignal

  constructor(client: Client, signal: AbortSignal) {
    this.client = client
    this.signal = signal
  }

  withSignal(signal: AbortSignal): Api {
    return new Api(this.client, signal)
  }

  get(address: ResourceRef): Promise<LiveObject | undefined> {
    return this.client
      .json<LiveObject>({ ...this.#about('get', address), method: 'GET', definedInDeploy: false })
      .catch(ignoring(404))
  }

  /** Server-side apply. A UID or version in `object` is a precondition. */
  apply(address: ResourceRef, object: KubeObject, options: WriteOptions = {}): Promise<LiveObject> {
    return this.client.json({
      ...this.#write('apply', address, object, options),
      method: 'PATCH',
      headers: { 'content-type': 'application/apply-patch+yaml' },
    })
  }

  /** Not safe to repeat blindly: a 409 may mean that an earlier try landed. */
  create(
    address: ResourceRef,
    object: KubeObject,
    options: WriteOptions = {},
  ): Promise<LiveObject> {
    return this.client.json({
      ...this.#write('create', address, object, options),
      method: 'POST',
      path: pathOf(address.resource, address.namespace),
      guarded: true,
    })
  }

  /** A JSON merge patch. A UID or version in its `metadata` is a precondition. */
  patch(address: ResourceRef, patch: object): Promise<LiveObject> {
    return this.client.json({
      ...this.#write('patch', address, patch, {}),
      method: 'PATCH',
      headers: { 'content-type': 'application/merge-patch+json' },
    })
  }

  /** Deletes the object that has this UID, if it is still there. */
  async delete(
    address: ResourceRef,
    uid?: string,
    propagationPolicy = 'Background',
  ): Promise<void> {
    await this.client
      .json({
        ...this.#about('delete', address),
        method: 'DELETE',
        body: { preconditions: { uid }, propagationPolicy },
        guarded: true,
        definedInDeploy: false,
      })
      .catch(ignoring(404, 409))
  }

  /** Page by page, so that only what `keep` wants is ever held. */
  async list(query: Query, keep: (object: LiveObject) => boolean = () => true): Promise<Page> {
    const items: LiveObject[] = []
    let next: string | undefined
    for (;;) {
      // The token for the next page can expire, and then the list has to begin again.
      const page = await this.page(query, PAGE_SIZE, next).catch(next ? ignoring(410) : undefined)
      if (!page) return this.list(query, keep)
      items.push(...page.items.filter(keep))
      next = page.next
      if (!next) return { ...page, items }
    }
  }

  async page(query: Query, limit: number, from?: string): Promise<Page> {
    const { resource, namespace, labelSelector, fieldSelector } = query
    const { items, metadata } = await this.client.json<ListBody>({
      operation: `list ${describeQuery(query)}`,
      method: 'GET',
      path: pathOf(resource, namespace),
      query: { labelSelector, fieldSelector, limit: Math.min(limit, PAGE_SIZE), continue: from },
      definedInDeploy: resource.definedInDeploy,
      signal: this.signal,
    })
    // The items of a built-in kind come without their type.
    const { apiVersion, kind } = resource
    return {
      items: (items ?? []).map((item) => ({ ...item, apiVersion, kind })),
      resourceVersion: metadata.resourceVersion,
      next: metadata.continue,
    }
  }

  logTail(namespace: string, pod: string, query: Request['query']): Promise<string> {
    return this.client.text({
      operation: `get the log of pod ${namespace}/${pod}`,
      method: 'GET',
      path: `${pathOf(PODS, namespace, pod)}/log`,
      query,
      headers: { accept: '*/*' },
      signal: this.signal,
    })
  }

  #about(verb: string, address: ResourceRef): Omit<Request, 'method'> {
    const object = toObjectRef(address)
    return {
      operation: `${verb} ${describeObject(object)}`,
      object,
      path: pathOf(address.resource, address.namespace, address.name),
      definedInDeploy: address.resource.definedInDeploy,
      signal: this.signal,
    }
  }

  #write(
    verb: string,
    address: ResourceRef,
    body: object,
    options: WriteOptions,
  ): Omit<Request, 'method'> {
    const { dryRun, force, ...hooks } = options
    const { uid, resourceVersion } = (body as Partial<KubeObject>).metadata ?? {}
    return {
      ...this.#about(dryRun ? 'dry-run' : verb, address),
      ...hooks,
      body,
      guarded: Boolean(uid ?? resourceVersion),
      query: {
        fieldManager: FIELD_MANAGER,
        fieldValidation: 'Strict',
        dryRun: dryRun ? 'All' : undefined,
        force: force ? true : undefined,
      },
    }
  }
}
