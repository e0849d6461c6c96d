/**
 * The prefix of the annotations ("stamps") in which kube-rollout stores its own data, such as the
 * commit that was deployed. A difference in these never makes an object count as changed.
 */
export const STAMP_PREFIX = 'stamp.kube-rollout/'

export const LAST_APPLIED_ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration'
export const CHANGE_CAUSE = 'kubernetes.io/change-cause'
export const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt'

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
