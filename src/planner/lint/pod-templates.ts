import { dig, digList, digMap, type JsonMap } from '../../model/json.js'
import { podSpecPath } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'

/** A pod, or the template of a workload's pods. Both have `metadata` and `spec`. */
export type PodTemplate = JsonMap

// The workload controllers add these to their pods.
const CONTROLLER_LABEL =
  /^(pod-template-(hash|generation)|controller-(revision-hash|uid)|job-name|rollouts-pod-template-hash|(statefulset|apps|batch|topology)\.kubernetes\.io\/.+)$/

export function podTemplateOf(object?: KubeObject): PodTemplate | undefined {
  const path = object && object.kind !== 'PodTemplate' ? podSpecPath(object) : undefined
  return path && digMap(object, ...path.slice(0, -1))
}

export function labelsOf(template: PodTemplate): JsonMap {
  return digMap(template, 'metadata', 'labels')
}

/** Whether pods of the template can have the labels of `selector`. */
export function canMatch(template: PodTemplate, selector: JsonMap): boolean {
  const labels = labelsOf(template)
  return Object.entries(selector).every(([key, value]) =>
    key in labels ? (labels[key] ?? '') === (value ?? '') : CONTROLLER_LABEL.test(key),
  )
}

/** Returns the containers that can serve a port. An init container can if it is a sidecar. */
export function servingContainersOf(template: PodTemplate): unknown[] {
  const sidecars = digList(template, 'spec', 'initContainers').filter(
    (container) => dig(container, 'restartPolicy') === 'Always',
  )
  return [...digList(template, 'spec', 'containers'), ...sidecars]
}

export function containerPortsOf(template: PodTemplate): unknown[] {
  return servingContainersOf(template).flatMap((container) => digList(container, 'ports'))
}
