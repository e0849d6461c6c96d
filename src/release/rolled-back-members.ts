import type { Journal } from '../apply/journal.js'
import { objectIdOf } from '../model/object.js'
import { idsOf } from '../plan/plan.js'
import type { ReleaseRecord } from './record.js'

/**
 * Removes the members that a rollback deleted, and those that the failed run recorded but never
 * created. A member that the rollback recreated gets its new UID, or it could never be pruned.
 */
export function withMembersAfterRollback(
  record: ReleaseRecord,
  initialRecord: ReleaseRecord,
  journal: Journal,
): ReleaseRecord {
  const earlierIds = new Set(initialRecord.members.map(objectIdOf))
  const deletedIds = new Set(idsOf(journal.deletes))
  const uids = new Map(
    journal.restores.map(({ change, restored }) => [change.id, restored.metadata.uid]),
  )
  const members = record.members.flatMap((member) => {
    const id = objectIdOf(member)
    const wasNeverCreated = !member.uid && !earlierIds.has(id) && !journal.netWriteOf(id)
    return deletedIds.has(id) || wasNeverCreated
      ? []
      : { ...member, uid: uids.get(id) ?? member.uid }
  })
  return { ...record, members }
}
