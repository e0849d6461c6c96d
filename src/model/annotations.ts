/** Annotations under this prefix are our own bookkeeping: they never make an object "changed". */
export const STAMP_PREFIX = 'stamp.kube-rollout/'

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'

/** What kubectl and the controllers note on an object. */
const NOTES = [
  LAST_APPLIED,
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
]

/** The annotation was put there by a tool or a controller, and not meant by the object's author. */
export function isBookkeeping(key: string): boolean {
  return key.startsWith(STAMP_PREFIX) || NOTES.includes(key)
}
