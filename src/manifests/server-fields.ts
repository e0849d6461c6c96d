import { CHANGE_CAUSE, isGeneratedAnnotation } from '../model/annotations.js'
import { digMap, isMap, type JsonMap } from '../model/json.js'
import { groupKindOf, type KubeObject } from '../model/object.js'

const SERVER_METADATA_FIELDS = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
]

const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid']

/**
 * Removes the fields that the cluster added to an object, in case the YAML was saved with
 * `kubectl get`. The API server would reject an apply that includes them.
 */
export function removeServerFields(object: KubeObject): void {
  delete object.status
  if (groupKindOf(object) === 'Job.batch' && digMap(object, 'spec').manualSelector !== true) {
    removeGeneratedSelector(object)
  }
  const metadata = digMap(object, 'metadata')
  for (const key of SERVER_METADATA_FIELDS) Reflect.deleteProperty(metadata, key)
  const stale = Object.entries(digMap(metadata, 'annotations')).filter(isFromEarlierDeploy)
  removeMetadataKeys(
    metadata,
    'annotations',
    stale.map(([key]) => key),
  )
}

/** Whether an annotation describes an earlier deploy, which makes it wrong for this deploy. */
function isFromEarlierDeploy([key, value]: [string, unknown]): boolean {
  const isOwnChangeCause = key === CHANGE_CAUSE && /^kube-rollout($| )/.test(String(value))
  return isOwnChangeCause || isGeneratedAnnotation(key)
}

/** A Job's selector and labels are generated from its UID, and a recreated Job has a new UID. */
function removeGeneratedSelector(job: KubeObject): void {
  if (!job.metadata.uid) return
  delete digMap(job, 'spec').selector
  removeMetadataKeys(digMap(job, 'metadata'), 'labels', JOB_UID_LABELS)
  removeMetadataKeys(digMap(job, 'spec', 'template', 'metadata'), 'labels', JOB_UID_LABELS)
}

/** Removes `keys` from the labels or annotations, and removes the map if that leaves it empty. */
function removeMetadataKeys(metadata: JsonMap, field: string, keys: string[]): void {
  const map = metadata[field]
  if (!isMap(map) || !keys.some((key) => key in map)) return
  for (const key of keys) Reflect.deleteProperty(map, key)
  if (Object.keys(map).length === 0) Reflect.deleteProperty(metadata, field)
}
