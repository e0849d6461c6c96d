// Rules that keep recreating, rolling back and pruning from deleting data or repeating work.
import { runsToCompletion } from '../health/kinds/pod.js'
import { digString } from '../model/json.js'
import { CRD, KINDS_HOLDING_DATA, type Pod } from '../model/kinds.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import { isKind, type ResolvedObject } from '../plan/plan.js'

/** Whether deleting the object would also delete data. */
export function holdsData(object: KubeObject): boolean {
  return KINDS_HOLDING_DATA.includes(groupKindOf(object)) || deletesPvcs(object, 'whenDeleted')
}

/** Whether a StatefulSet deletes its PVCs when it is deleted, or when it is scaled down. */
export function deletesPvcs(statefulSet: KubeObject, when: 'whenDeleted' | 'whenScaled'): boolean {
  return digString(statefulSet, 'spec', 'persistentVolumeClaimRetentionPolicy', when) === 'Delete'
}

/** Whether rollbacks leave the object alone, because restoring it could lose data or run work twice. */
export function isExcludedFromRollback(resolved: ResolvedObject): boolean {
  const { object, directives } = resolved.manifest
  const isOneOffPod = isKind(resolved, 'Pod') && runsToCompletion(object as Pod)
  return (
    !directives.rollback ||
    isOneOffPod ||
    isKind(resolved, 'Job.batch', 'PersistentVolumeClaim', CRD)
  )
}
