import {
  describeObject,
  type KubeObject,
  type LiveObject,
  type ObjectRef,
} from '../model/object.js'
import { ignoreCodes } from './api-error.js'
import type { ApiRequest, Client } from './client.js'
import { pathOf, PODS, qualifiedName, type ApiResource } from './resource.js'
import { isDeleteResult, isList, isObjectOfKind } from './response-shape.js'
import { shareEqualValues } from './shared-values.js'

/** The name under which this tool's writes appear in `metadata.managedFields`. */
export const FIELD_MANAGER = 'kube-rollout'

/** Identifies one object, with enough information to build its URL. */
export interface ResourceRef {
  resource: ApiResource
  namespace: string
  name: string
}

/** Selects the objects of one kind to list or watch. */
export interface Query {
  resource: ApiResource
  namespace: string
  labelSelector?: string
  fieldSelector?: string
}

/** Options for an apply, a patch or a create. */
export interface WriteOptions extends Pick<ApiRequest, 'expects' | 'onWarning'> {
  dryRun?: boolean
  /** Takes ownership of conflicting fields from other field managers. Only for an apply. */
  force?: boolean
}

/** The objects that a list returned, and the resourceVersion from which to watch them. */
export interface ListResult {
  items: LiveObject[]
  resourceVersion: string
  /** The token for the next page, if there is one. */
  continueToken?: string
}

interface ListResponse {
  metadata: { resourceVersion: string; continue?: string }
  items?: LiveObject[] | null
}

const MAX_PAGE_SIZE = 500
const METADATA_KIND = 'PartialObjectMetadata'

export function toObjectRef({
  resource: { apiVersion, kind },
  namespace,
  name,
}: ResourceRef): ObjectRef {
  return { apiVersion, kind, namespace, name }
}

/** Describes a query for a message, such as `deployments.apps in shop`. */
export function describeQuery({ resource, namespace }: Query): string {
  return qualifiedName(resource) + (namespace ? ` in ${namespace}` : '')
}

/**
 * The Kubernetes API verbs, for objects of any kind. Aborting `signal` cancels every request.
 *
 * client-node's KubernetesObjectApi is not used because it converts built-in kinds to and from its
 * generated models, which silently drops any field that those models do not know.
 */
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

  /** Returns undefined if the object does not exist. */
  get(ref: ResourceRef): Promise<LiveObject | undefined> {
    return this.#requestObject(ref, {
      ...this.#buildRequest('get', ref),
      method: 'GET',
      // A 404 here means that the object does not exist, so it must not be retried.
      definedInDeploy: false,
    }).catch(ignoreCodes(404))
  }

  /** Like `get`, but saves transferring the content of a large object. */
  getResourceVersion(ref: ResourceRef): Promise<string | undefined> {
    return this.#requestMetadata(ref, {
      ...this.#buildRequest('get', ref),
      method: 'GET',
      definedInDeploy: false,
    }).then(({ resourceVersion }) => resourceVersion, ignoreCodes(404))
  }

  /** Runs a server-side apply. A UID or resourceVersion in `object` acts as a precondition. */
  async apply(
    ref: ResourceRef,
    object: KubeObject,
    options: WriteOptions = {},
  ): Promise<LiveObject> {
    const applied = await this.#requestObject(ref, {
      ...this.#buildWriteRequest('apply', ref, object, options),
      method: 'PATCH',
      headers: { 'content-type': 'application/apply-patch+yaml' },
    })
    shareEqualValues(applied, object)
    return applied
  }

  /** Creating is not idempotent: a 409 may mean that an earlier attempt of this call succeeded. */
  create(ref: ResourceRef, object: KubeObject, options: WriteOptions = {}): Promise<LiveObject> {
    return this.#requestObject(ref, this.#buildCreateRequest(ref, object, options))
  }

  /** Like `create`, but saves the server sending a large object back. */
  async createWithoutEcho(ref: ResourceRef, object: KubeObject): Promise<void> {
    await this.#requestMetadata(ref, this.#buildCreateRequest(ref, object, {}))
  }

  /**
   * Sends a JSON merge patch. A UID or resourceVersion in its `metadata` acts as a precondition.
   */
  patch(ref: ResourceRef, patch: object, options: WriteOptions = {}): Promise<LiveObject> {
    return this.#requestObject(ref, {
      ...this.#buildWriteRequest('patch', ref, patch, options),
      method: 'PATCH',
      headers: { 'content-type': 'application/merge-patch+json' },
    })
  }

  /** Deletes the object. Does nothing if it is already gone or its UID is no longer `uid`. */
  async delete(ref: ResourceRef, uid?: string, propagationPolicy = 'Background'): Promise<void> {
    const options = { preconditions: { uid }, propagationPolicy }
    await this.#requestDeletion(ref, options).catch(ignoreCodes(404, 409))
  }

  /** Deletes exactly this version of the object. Fails with a 409 if it has changed, or a 404 if it is gone. */
  async deleteVersion(
    ref: ResourceRef,
    resourceVersion: string,
    propagationPolicy?: string,
  ): Promise<void> {
    await this.#requestDeletion(ref, { preconditions: { resourceVersion }, propagationPolicy })
  }

  /** Lists every page. Each page is filtered with `keep` as it arrives, to limit memory use. */
  async list(
    query: Query,
    keep: (object: LiveObject) => boolean = () => true,
  ): Promise<ListResult> {
    const items: LiveObject[] = []
    let continueToken: string | undefined
    for (;;) {
      // A 410 means that the continue token has expired, so the list must start again.
      const page = await this.listPage(query, MAX_PAGE_SIZE, continueToken).catch(
        continueToken ? ignoreCodes(410) : undefined,
      )
      if (!page) return this.list(query, keep)
      items.push(...page.items.filter(keep))
      continueToken = page.continueToken
      if (!continueToken) return { ...page, items }
    }
  }

  async listPage(query: Query, limit: number, continueToken?: string): Promise<ListResult> {
    const { resource, namespace, labelSelector, fieldSelector } = query
    const { items, metadata } = await this.client.requestJson<ListResponse>(
      {
        operation: `list ${describeQuery(query)}`,
        method: 'GET',
        path: pathOf(resource, namespace),
        query: {
          labelSelector,
          fieldSelector,
          limit: Math.min(limit, MAX_PAGE_SIZE),
          continue: continueToken,
        },
        definedInDeploy: resource.definedInDeploy,
        signal: this.signal,
      },
      isList,
    )
    // The server omits `apiVersion` and `kind` from the list items of built-in kinds.
    const { apiVersion, kind } = resource
    return {
      items: (items ?? []).map((item) => ({ ...item, apiVersion, kind })),
      resourceVersion: metadata.resourceVersion,
      continueToken: metadata.continue,
    }
  }

  /** Reads a pod's log. `query` holds the log options, such as `container` and `tailLines`. */
  getPodLog(
    namespace: string,
    pod: string,
    query: ApiRequest['query'],
    expects?: ApiRequest['expects'],
  ): Promise<string> {
    return this.client.requestText({
      operation: `get the log of pod ${namespace}/${pod}`,
      method: 'GET',
      path: `${pathOf(PODS, namespace, pod)}/log`,
      query,
      expects,
      headers: { accept: '*/*' },
      signal: this.signal,
    })
  }

  #requestObject({ resource }: ResourceRef, request: ApiRequest): Promise<LiveObject> {
    return this.client.requestJson(request, (body) => isObjectOfKind(resource.kind, body))
  }

  /** A server that cannot send the metadata alone sends the whole object. */
  async #requestMetadata(
    { resource }: ResourceRef,
    request: ApiRequest,
  ): Promise<LiveObject['metadata']> {
    const accept = `application/json;as=${METADATA_KIND};g=meta.k8s.io;v=v1,application/json`
    const { metadata } = await this.client.requestJson<LiveObject>(
      { ...request, headers: { accept } },
      (body) => [METADATA_KIND, resource.kind].some((kind) => isObjectOfKind(kind, body)),
    )
    return metadata
  }

  #buildCreateRequest(ref: ResourceRef, object: KubeObject, options: WriteOptions): ApiRequest {
    return {
      ...this.#buildWriteRequest('create', ref, object, options),
      method: 'POST',
      path: pathOf(ref.resource, ref.namespace),
      hasPrecondition: true,
    }
  }

  #requestDeletion(ref: ResourceRef, options: object): Promise<unknown> {
    const request: ApiRequest = {
      ...this.#buildRequest('delete', ref),
      method: 'DELETE',
      body: options,
      hasPrecondition: true,
      definedInDeploy: false,
    }
    return this.client.requestJson(request, (body) => isDeleteResult(ref.resource.kind, body))
  }

  #buildRequest(verb: string, ref: ResourceRef): Omit<ApiRequest, 'method'> {
    const object = toObjectRef(ref)
    return {
      operation: `${verb} ${describeObject(object)}`,
      object,
      path: pathOf(ref.resource, ref.namespace, ref.name),
      definedInDeploy: ref.resource.definedInDeploy,
      signal: this.signal,
    }
  }

  #buildWriteRequest(
    verb: string,
    ref: ResourceRef,
    body: object,
    options: WriteOptions,
  ): Omit<ApiRequest, 'method'> {
    const { dryRun, force, ...callbacks } = options
    const { uid, resourceVersion } = (body as Partial<KubeObject>).metadata ?? {}
    return {
      ...this.#buildRequest(dryRun ? 'dry-run' : verb, ref),
      ...callbacks,
      body,
      hasPrecondition: Boolean(uid ?? resourceVersion),
      query: {
        fieldManager: FIELD_MANAGER,
        fieldValidation: 'Strict',
        dryRun: dryRun ? 'All' : undefined,
        force: force ? true : undefined,
      },
    }
  }
}
