import { dig, digList, digString, isMap, type FieldPath } from './json.js'
import { isCustomResource, podSpecPath } from './kinds.js'
import { groupOf, type KubeObject } from './object.js'

/** The image of one container in an object. */
export interface ContainerImage {
  /** The path of the `image` field. */
  path: FieldPath
  /** The container's name. Empty if it has none, which some custom resources allow. */
  container: string
  image: string
}

// Admission policies contain patterns that look like pod specs. Changing such a pattern would
// change which pods the policy admits.
const POLICY_API_GROUP = /(^|\.)(kyverno\.io|gatekeeper\.sh)$/

/**
 * Returns the paths of an object's pod specs. In a custom resource, a pod spec is any map under
 * `spec` that has a container with an image.
 */
export function findPodSpecPaths(object: KubeObject): FieldPath[] {
  if (POLICY_API_GROUP.test(groupOf(object.apiVersion))) return []
  if (isCustomResource(object)) return searchForPodSpecs(object.spec, ['spec'])
  const path = podSpecPath(object)
  return path && isMap(dig(object, ...path)) ? [path] : []
}

function searchForPodSpecs(value: unknown, path: FieldPath): FieldPath[] {
  if (Array.isArray(value)) {
    return value.flatMap((item, index) => searchForPodSpecs(item, [...path, index]))
  }
  if (!isMap(value)) return []
  if (listContainerPaths(value, []).some((container) => digString(value, ...container, 'image'))) {
    return [path]
  }
  return Object.entries(value).flatMap(([key, child]) => searchForPodSpecs(child, [...path, key]))
}

function listContainerPaths(root: unknown, podSpec: FieldPath): FieldPath[] {
  return ['initContainers', 'containers', 'ephemeralContainers'].flatMap((list) =>
    digList(root, ...podSpec, list).map((_, index) => [...podSpec, list, index]),
  )
}

/** Returns the path of every container in an object, including init and ephemeral containers. */
export function findContainerPaths(object: KubeObject): FieldPath[] {
  return findPodSpecPaths(object).flatMap((podSpec) => listContainerPaths(object, podSpec))
}

/** Returns the image of every container in every pod spec of an object. */
export function findContainerImages(object: KubeObject): ContainerImage[] {
  return findContainerPaths(object).flatMap((path) => {
    const image = digString(object, ...path, 'image')
    const container = digString(object, ...path, 'name') ?? ''
    return image === undefined ? [] : { path: [...path, 'image'], container, image }
  })
}
