// Shows the cluster's discovery as it will be once a deploy's CRDs are applied. Helm installs a
// chart's CRDs before it renders the templates, but we render before we write anything.
import { digList, digMap, digString, type JsonMap } from '../model/json.js'
import { groupOf } from '../model/object.js'
import { type ApiResource, groupVersionPath } from './resource.js'

const VERBS = ['get', 'list']

/** Adds `pending` to the response for `path`, if that is a discovery path. A 404's body is undefined. */
export function withPendingResources(
  path: string,
  body: unknown,
  pending: readonly ApiResource[],
): unknown {
  if (digString(body, 'kind') === 'APIGroupDiscoveryList') {
    const listed = pending.filter(({ apiVersion }) =>
      groupVersionPath(apiVersion).startsWith(`${path}/`),
    )
    return { ...digMap(body), items: listed.reduce(addToGroups, digList(body, 'items')) }
  }
  const listed = pending.filter(({ apiVersion }) => groupVersionPath(apiVersion) === path)
  if (!listed[0]) return body
  const added = listed.map(({ plural, kind, namespaced }) => ({
    name: plural,
    kind,
    namespaced,
    verbs: VERBS,
  }))
  return {
    apiVersion: 'v1',
    kind: 'APIResourceList',
    groupVersion: listed[0].apiVersion,
    resources: [...digList(body, 'resources'), ...added],
  }
}

/** Whether `path` leads to objects of one of `resources`. */
export function isPathOfAny(path: string, resources: readonly ApiResource[]): boolean {
  const unscoped = `${path}/`.replace(/\/namespaces\/[^/]+/, '')
  return resources.some(({ apiVersion, plural }) =>
    unscoped.startsWith(`${groupVersionPath(apiVersion)}/${plural}/`),
  )
}

function addToGroups(groups: unknown[], resource: ApiResource): unknown[] {
  const { apiVersion, kind, plural, namespaced } = resource
  const group = groupOf(apiVersion)
  const version = apiVersion.split('/').at(-1)
  const added = {
    resource: plural,
    responseKind: { group, version, kind },
    scope: namespaced ? 'Namespaced' : 'Cluster',
    verbs: VERBS,
  }
  const isGroup = (item: unknown): boolean => (digString(item, 'metadata', 'name') ?? '') === group
  const isVersion = (item: unknown): boolean => digString(item, 'version') === version
  return upsert(groups, isGroup, (existing) => ({
    metadata: { name: group },
    versions: upsert(digList(existing, 'versions'), isVersion, (current) => ({
      version,
      resources: [...digList(current, 'resources'), added],
    })),
  }))
}

function upsert(
  items: unknown[],
  matches: (item: unknown) => boolean,
  build: (existing: unknown) => JsonMap,
): unknown[] {
  const index = items.findIndex(matches)
  return index < 0 ? [...items, build(undefined)] : items.with(index, build(items[index]))
}
