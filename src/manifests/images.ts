import { dig, digList, digString, isMap, type FieldPath } from '../model/json.js'
import { isCustomResource, podSpecPath } from '../model/kinds.js'
import { groupOf, type KubeObject } from '../model/object.js'

export interface ContainerImage {
  /** Of the `image` field itself. */
  path: FieldPath
  /** The container's name, which some custom resources leave out. */
  container: string
  image: string
}

// These hold patterns that look like pod specs. To change one would change what it admits.
const POLICY_GROUP = /(^|\.)(kyverno\.io|gatekeeper\.sh)$/

/** Where an object keeps pod specs. In a custom resource, that is any map with `containers`. */
export function podSpecPaths(object: KubeObject): FieldPath[] {
  if (POLICY_GROUP.test(groupOf(object.apiVersion))) return []
  if (isCustomResource(object)) return search(object.spec, ['spec'])
  const path = podSpecPath(object)
  return path && isMap(dig(object, ...path)) ? [path] : []
}

function search(value: unknown, path: FieldPath): FieldPath[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => search(item, [...path, index]))
  if (!isMap(value)) return []
  if (containersOf(value, []).some((at) => digString(value, ...at, 'image'))) return [path]
  return Object.entries(value).flatMap(([key, child]) => search(child, [...path, key]))
}

function containersOf(root: unknown, podSpec: FieldPath): FieldPath[] {
  return ['initContainers', 'containers', 'ephemeralContainers'].flatMap((list) =>
    digList(root, ...podSpec, list).map((_, index) => [...podSpec, list, index]),
  )
}

export function containerPaths(object: KubeObject): FieldPath[] {
  return podSpecPaths(object).flatMap((podSpec) => containersOf(object, podSpec))
}

/** The image of every container, in every pod template. */
export function containerImages(object: KubeObject): ContainerImage[] {
  return containerPaths(object).flatMap((path) => {
    const image = digString(object, ...path, 'image')
    const container = digString(object, ...path, 'name') ?? ''
    return image === undefined ? [] : { path: [...path, 'image'], container, image }
  })
}
