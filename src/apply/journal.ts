import { isAwaitedHookKind } from '../model/hook.js'
import type { LiveObject, ObjectId } from '../model/object.js'
import type { Action } from '../model/outcome.js'
import type { Problem } from '../model/problem.js'
import type { Change, ExistingObject, ObjectSnapshot } from '../plan/plan.js'

/** A write that changed an object, or may have. */
export interface Write {
  /** Its `before` is what the write replaced, and its `action` is what the write really did. */
  change: Change
  /** The server's response. Missing if none arrived, or if a recreation stopped after the delete. */
  response?: LiveObject
}

/** An object that a rollback has put back. */
export interface Restore {
  change: Change
  /** The write that was undone. Missing if `change` was applied instead, from a stored revision. */
  undone?: Write
  /** The object as the rollback found it. */
  replaced?: LiveObject
  restored: LiveObject
}

export interface FailedRestore {
  change: Change
  problem: Problem
}

export interface FailedDelete {
  object: ExistingObject
  problem: Problem
}

/** Records each object's state before the run's first write to it, and every write since. */
export class Journal {
  /** Every object of the run as its plan found it, including those that the run never reaches. */
  readonly snapshots: readonly ObjectSnapshot[]
  readonly restores: Restore[] = []
  readonly failedRestores: FailedRestore[] = []
  /** The objects that a rollback has deleted. */
  readonly deletes: ExistingObject[] = []
  readonly failedDeletes: FailedDelete[] = []
  readonly suspendedJobs = new Set<ObjectId>()
  readonly #forgotten = new Set<ObjectId>()
  readonly #writes = new Map<ObjectId, [Write, ...Write[]]>()

  constructor(snapshots: readonly ObjectSnapshot[] = []) {
    this.snapshots = snapshots
  }

  record(write: Write): void {
    const { id } = write.change
    const earlier = this.#writes.get(id)
    this.#writes.set(id, earlier ? [...earlier, write] : [write])
  }

  /** The object is a hook that has been deleted or has run again, so no write to it can be undone. */
  forget(id: ObjectId): void {
    this.#writes.delete(id)
    this.#forgotten.add(id)
  }

  /** If the run has already written the object, makes the change an update of what that write left. */
  rebase(change: Change): Change {
    const net = this.netWriteOf(change.id)
    if (!net && this.#forgotten.has(change.id)) {
      return { ...change, before: undefined, action: 'Created', needsWrite: true }
    }
    if (!net?.response) return change
    // A Job that is both a pre-hook and a post-hook runs twice.
    if (change.hookEvent && isAwaitedHookKind(change.desired)) {
      return { ...change, before: net.response, action: 'Recreated', needsWrite: true }
    }
    // An object that this run has created or recreated does not need to be recreated again.
    const isNewObject = net.change.action === 'Created' || net.change.action === 'Recreated'
    const keepsAction =
      change.action === 'Restarted' || (change.action === 'Recreated' && !isNewObject)
    return {
      ...change,
      before: net.response,
      action: keepsAction ? change.action : 'Configured',
      needsWrite: true,
    }
  }

  /** One write for each object that the run changed, which has the effect of all writes to it. */
  get netWrites(): Write[] {
    return [...this.#writes.values()].map(combineWrites)
  }

  netWriteOf(id: ObjectId): Write | undefined {
    const writes = this.#writes.get(id)
    return writes && combineWrites(writes)
  }
}

function combineWrites([first, ...later]: [Write, ...Write[]]): Write {
  return later.reduce((net, { change, response }) => {
    const action = combineActions(net.change.action, change.action)
    return { change: { ...change, before: net.change.before, action }, response }
  }, first)
}

/** An object that the run created or recreated is still a new object after later updates. */
function combineActions(earlier: Action, later: Action): Action {
  if (earlier === 'Created' || earlier === 'Recreated') return earlier
  return later === 'Restarted' ? earlier : later
}
