import { isGeneratedAnnotation } from '../model/annotations.js'
import { digMap, isMap, type JsonMap } from '../model/json.js'
import { groupKindOf, type KubeObject } from '../model/object.js'

const SERVER_METADATA = [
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

/** Removes what the cluster added to YAML that was saved from it. Applying that would be refused. */
export function removeServerFields(object: KubeObject): void {
  delete object.status
  if (groupKindOf(object) === 'Job.batch' && digMap(object, 'spec').manualSelector !== true) {
    removeJobUid(object)
  }
  const metadata = digMap(object, 'metadata')
  for (const key of SERVER_METADATA) Reflect.deleteProperty(metadata, key)
  const traces = Object.entries(digMap(metadata, 'annotations')).filter(isTrace)
  removeFrom(
    metadata,
    'annotations',
    traces.map(([key]) => key),
  )
}

/** It tells of the deploy that the YAML was saved from, and would be untrue of any other. */
function isTrace([key, value]: [string, unknown]): boolean {
  const isOurCause =
    key === 'kubernetes.io/change-cause' && /^kube-rollout($| )/.test(String(value))
  return isOurCause || isGeneratedAnnotation(key)
}

/** A Job's selector is made from its UID, and the next Job of that name will have another. */
function removeJobUid(job: KubeObject): void {
  if (!job.metadata.uid) return
  delete digMap(job, 'spec').selector
  removeFrom(digMap(job, 'metadata'), 'labels', JOB_UID_LABELS)
  removeFrom(digMap(job, 'spec', 'template', 'metadata'), 'labels', JOB_UID_LABELS)
}

function removeFrom(metadata: JsonMap, field: string, keys: string[]): void {
  const map = metadata[field]
  if (!isMap(map) || !keys.some((key) => key in map)) return
  for (const key of keys) Reflect.deleteProperty(map, key)
  if (Object.keys(map).length === 0) Reflect.deleteProperty(metadata, field)
}
