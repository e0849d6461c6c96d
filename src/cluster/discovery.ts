import memoize from 'memoize'
import { dig, digList, digString } from '../model/json.js'
import { groupOf, type KubeObject } from '../model/object.js'
import type { Api } from './api.js'
import { ignoreCodes } from './api-error.js'
import { groupVersionPath, type ApiResource, qualifiedName, WELL_KNOWN } from './resource.js'
import { isApiGroup, isApiGroupList, isResourceList } from './response-shape.js'

interface ApiResourceList {
  resources?: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[] | null
}

interface ApiGroup {
  versions?: { groupVersion: string }[] | null
}

/**
 * Maps kinds to API resources, using the server's discovery endpoints. It queries only the API
 * groups that are in use, so an unrelated broken group cannot fail a deploy.
 */
export class Discovery {
  /** Requests each path once, and caches errors too. A 404 yields undefined. */
  readonly #fetch: <T>(
    path: string,
    isExpected: (body: unknown) => boolean,
  ) => Promise<T | undefined>

  constructor({ client, signal }: Api) {
    this.#fetch = memoize(<T>(path: string, isExpected: (body: unknown) => boolean) =>
      client
        .requestJson<T>({ operation: `discover ${path}`, method: 'GET', path, signal }, isExpected)
        .catch(ignoreCodes(404)),
    )
  }

  async find(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const matches = (resource: ApiResource): boolean =>
      resource.apiVersion === apiVersion && resource.kind === kind
    return WELL_KNOWN.find(matches) ?? (await this.#listVersionResources(apiVersion)).find(matches)
  }

  /** Like `find`, but falls back to the group's other versions, in the server's preferred order. */
  async findInAnyVersion(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const exact = await this.find(apiVersion, kind)
    if (exact || !groupOf(apiVersion)) return exact
    return (await this.listGroupResources(apiVersion)).find((resource) => resource.kind === kind)
  }

  /**
   * Lists one resource for each kind in the group of `apiVersion`, which must not be the core
   * group. A kind that `apiVersion` does not serve is listed in the most preferred version that
   * serves it.
   */
  async listGroupResources(apiVersion: string): Promise<ApiResource[]> {
    const group = await this.#fetch<ApiGroup>(
      `/apis/${encodeURIComponent(groupOf(apiVersion))}`,
      isApiGroup,
    )
    const versions = [apiVersion, ...(group?.versions ?? []).map((each) => each.groupVersion)]
    const all = (await Promise.all(versions.map((each) => this.#listVersionResources(each)))).flat()
    return all.filter((resource) => all.find(({ kind }) => kind === resource.kind) === resource)
  }

  /** Lists every kind that a namespace can store. Unlike the other methods, it queries all groups. */
  async listStoredResources(): Promise<ApiResource[]> {
    const list = await this.#fetch<{ groups: ApiGroup[] }>('/apis', isApiGroupList)
    const versions = (list?.groups ?? []).flatMap((group) => group.versions ?? [])
    const lists = await Promise.all(
      ['v1', ...versions.map(({ groupVersion }) => groupVersion)].map((apiVersion) =>
        this.#listVersionResources(apiVersion, ['list', 'delete']),
      ),
    )
    const all = lists.flat().filter(({ namespaced }) => namespaced)
    // A group lists its preferred version first, and the last entry of a key wins.
    return [...new Map(all.reverse().map((each) => [qualifiedName(each), each])).values()].reverse()
  }

  /** Lists the resources of one API version, without subresources such as `deployments/status`. */
  async #listVersionResources(
    apiVersion: string,
    requiredVerbs: string[] = [],
  ): Promise<ApiResource[]> {
    const list = await this.#fetch<ApiResourceList>(groupVersionPath(apiVersion), isResourceList)
    const resources = list?.resources ?? []
    return resources
      .filter(({ name }) => !name.includes('/'))
      .filter(({ verbs = [] }) => requiredVerbs.every((verb) => verbs.includes(verb)))
      .map(({ name, kind, namespaced }) => ({
        apiVersion,
        kind,
        plural: name,
        namespaced,
        hasStatus: resources.some((other) => other.name === `${name}/status`),
      }))
  }
}

/** Returns the resources that a CRD will serve, for use before the CRD has been applied. */
export function getCrdResources(crd: KubeObject): ApiResource[] {
  return digList(crd, 'spec', 'versions')
    .filter((version) => dig(version, 'served') === true)
    .map((version) => ({
      apiVersion: `${digString(crd, 'spec', 'group') ?? ''}/${digString(version, 'name') ?? ''}`,
      kind: digString(crd, 'spec', 'names', 'kind') ?? '',
      plural: digString(crd, 'spec', 'names', 'plural') ?? '',
      namespaced: dig(crd, 'spec', 'scope') === 'Namespaced',
      hasStatus: dig(version, 'subresources', 'status') !== undefined,
      definedInDeploy: true,
    }))
}
