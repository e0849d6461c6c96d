import type { KubeObject } from './object.js'

/**
 * The prefix of the annotations ("stamps") in which kube-rollout stores its own data, such as the
 * commit that was deployed. A difference in these never makes an object count as changed.
 */
export const STAMP_PREFIX = 'stamp.kube-rollout/'

export const LAST_APPLIED_ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration'
export const CHANGE_CAUSE = 'kubernetes.io/change-cause'
export const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt'
/** Makes OpenShift set a workload's images, so that its manifest holds only placeholders. */
export const IMAGE_TRIGGERS = 'image.openshift.io/triggers'

/** Annotations that kubectl and the built-in controllers add to an object. */
const SYSTEM_ANNOTATIONS = [
  LAST_APPLIED_ANNOTATION,
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
]

/** Whether a tool or a controller added the annotation, rather than the manifest's author. */
export function isGeneratedAnnotation(key: string): boolean {
  return key.startsWith(STAMP_PREFIX) || SYSTEM_ANNOTATIONS.includes(key)
}

/** Sets annotations, and removes those whose value is undefined. */
export function withAnnotations(
  object: KubeObject,
  added: Record<string, string | undefined>,
): KubeObject {
  const entries = Object.entries({ ...object.metadata.annotations, ...added })
  const kept = entries.filter((entry): entry is [string, string] => entry[1] !== undefined)
  const { annotations, ...metadata } = object.metadata
  return {
    ...object,
    metadata: kept.length > 0 ? { ...metadata, annotations: Object.fromEntries(kept) } : metadata,
  }
}
