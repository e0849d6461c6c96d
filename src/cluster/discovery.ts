import { dig, digList, digString } from '../model/json.js'
import { groupOf, type KubeObject } from '../model/object.js'
import type { Api } from './api.js'
import { ignoring } from './api-error.js'
import { groupVersionPath, type ApiResource, WELL_KNOWN } from './resource.js'

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean }[]
}

interface Group {
  versions?: { groupVersion: string }[]
}

/** Finds out how kinds are served. It asks only about groups in use, so a broken one cannot matter. */
export class Discovery {
  readonly #api: Api
  readonly #answers = new Map<string, Promise<unknown>>()

  constructor(api: Api) {
    this.#api = api
  }

  async find(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const matches = (resource: ApiResource): boolean =>
      resource.apiVersion === apiVersion && resource.kind === kind
    return WELL_KNOWN.find(matches) ?? (await this.#resourcesOf(apiVersion)).find(matches)
  }

  /** The kind in whichever version of its group serves it, the preferred one first. */
  async findInAnyVersion(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const exact = await this.find(apiVersion, kind)
    if (exact || !groupOf(apiVersion)) return exact
    return (await this.groupResources(apiVersion)).find((resource) => resource.kind === kind)
  }

  /** Each kind of a named group once: in this version if it has it, else in the preferred one. */
  async groupResources(apiVersion: string): Promise<ApiResource[]> {
    const group = await this.#read<Group>(`/apis/${encodeURIComponent(groupOf(apiVersion))}`)
    const versions = [apiVersion, ...(group?.versions ?? []).map((each) => each.groupVersion)]
    const all = (await Promise.all(versions.map((each) => this.#resourcesOf(each)))).flat()
    return all.filter((resource) => all.find(({ kind }) => kind === resource.kind) === resource)
  }

  async #resourcesOf(apiVersion: string): Promise<ApiResource[]> {
    const { resources = [] } = (await this.#read<ResourceList>(groupVersionPath(apiVersion))) ?? {}
    return resources
      .filter(({ name }) => !name.includes('/'))
      .map(({ name, kind, namespaced }) => ({
        apiVersion,
        kind,
        plural: name,
        namespaced,
        hasStatus: resources.some((other) => other.name === `${name}/status`),
      }))
  }

  #read<T>(path: string): Promise<T | undefined> {
    const { client, signal } = this.#api
    const operation = `discover ${path}`
    const answer =
      this.#answers.get(path) ??
      client.json({ operation, method: 'GET', path, signal }).catch(ignoring(404))
    this.#answers.set(path, answer)
    return answer as Promise<T | undefined>
  }
}

/** What a CRD will serve, known before the server has it. */
export function resourcesDefinedBy(crd: KubeObject): ApiResource[] {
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
