// Finds the objects that earlier runs created and left in place, because they did not complete.
import { toObjectRef } from '../../cluster/api.js'
import { describeError } from '../../cluster/problems.js'
import { type ExecutorContext, snapshotsOf } from '../../executor/steps/context.js'
import { objectIdOf } from '../../model/object.js'
import { type ExistingObject, idsOf } from '../../plan/plan.js'
import { readMember } from '../../release/prune-plan.js'
import type { RecordedMember } from '../../release/record.js'
import type { RollbackContext } from './context.js'

export const FROM_EARLIER_RUN = 'from an earlier run'

/** An object that cannot be read is left out, so that it is not deleted, and a warning names it. */
export async function readLeftByEarlierRuns(context: RollbackContext): Promise<ExistingObject[]> {
  const { journal, reporter, signal } = context
  const members = newMembersOf(context).filter(
    (member) => journal.netWriteOf(objectIdOf(member))?.change.action !== 'Created',
  )
  const objects = await Promise.all(
    members.map((member) =>
      readMember(context, member).catch((error: unknown) => {
        signal.throwIfAborted()
        const { apiVersion, kind, namespace, name } = member
        reporter.warning({
          object: { apiVersion, kind, namespace, name },
          message: 'an earlier run may have left it in place, but it could not be read',
          detail: describeError(error),
        })
        return undefined
      }),
    ),
  )
  return objects.filter((object) => object !== undefined)
}

/** Names those that are among this run's objects. It makes no request, because the timeout may have passed. */
export function reportLeftByEarlierRuns(context: ExecutorContext): void {
  const { journal, reporter, result } = context
  const snapshots = snapshotsOf(context)
  const deletedIds = new Set(idsOf(journal.deletes))
  for (const id of newMembersOf(context).map(objectIdOf)) {
    const snapshot = snapshots.get(id)
    if (!snapshot?.before || deletedIds.has(id) || result.leftInPlace.has(id)) continue
    const object = toObjectRef(snapshot.ref)
    reporter.emit({ type: 'left-in-place', object, remark: FROM_EARLIER_RUN })
  }
}

function newMembersOf({ release }: Pick<ExecutorContext, 'release'>): RecordedMember[] {
  return release?.initialRecord.members.filter(({ isNew }) => isNew) ?? []
}
