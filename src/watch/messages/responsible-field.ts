import { findConfigReferences } from '../../health/core/config-references.js'
import type { Dependency, Finding } from '../../health/core/health.js'
import { dig, digList, digString, type FieldPath } from '../../model/json.js'
import { podSpecPath } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'

/**
 * Finds the manifest field that caused a finding, so that the error can point at its line. Falls
 * back to the finding's container, and then to the whole object, which is an empty path.
 */
export function findResponsibleField(object: KubeObject, finding: Finding): FieldPath {
  if (finding.path) return finding.path
  // Most custom resources that have a pod template keep it at the same path as a Deployment.
  const specPath = podSpecPath(object) ?? ['spec', 'template', 'spec']
  const podSpec = dig(object, ...specPath)
  if (podSpec === undefined) return []

  const containerPath = findContainer(podSpec, finding.container)
  const suspects = [
    ...findReferences(podSpec, finding.missing),
    ...(finding.fields ?? []).map((field) => [...containerPath, ...field]),
  ]
  const path = suspects.find((field) => dig(podSpec, ...field) !== undefined)
  if (path) return [...specPath, ...path]
  return containerPath.length > 0 ? [...specPath, ...containerPath] : []
}

/** Finds the fields of a pod spec that refer to a missing object, those with the same key first. */
function findReferences(podSpec: unknown, missing?: Dependency): FieldPath[] {
  if (!missing) return []
  return findConfigReferences(podSpec)
    .filter(({ kind, name }) => kind === missing.kind && name === missing.name)
    .sort((a, b) => Number(b.key === missing.key) - Number(a.key === missing.key))
    .map(({ path, key }) => (key && missing.key ? path.with(-1, 'key') : path))
}

/** Searches by name, because a webhook that injects containers changes the indexes in the pod. */
function findContainer(podSpec: unknown, name?: string): FieldPath {
  for (const list of ['containers', 'initContainers']) {
    const index = digList(podSpec, list).findIndex((each) => digString(each, 'name') === name)
    if (name && index >= 0) return [list, index]
  }
  return []
}
