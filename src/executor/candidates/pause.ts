// Ends a deploy with `promote: manual`: stores what `mode: promote` needs, and leaves the candidates up.
import { formatChecks } from '../../checks/input/format.js'
import { toObjectRef } from '../../cluster/api.js'
import type { Note } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import type { CandidateSet } from '../../plan/candidate.js'
import { displayName, locationOf } from '../../plan/plan.js'
import {
  describeCandidates,
  describeStableVersion,
  type PendingRevision,
} from '../../release/candidate-record.js'
import { nextRevisionNumber, withCandidatesUpdated } from '../../release/history.js'
import { manifestObjectsOf } from '../../release/release.js'
import { countParts } from '../../release/store.js'
import { isRestorable } from '../../rollback/decision.js'
import { inputsToCarry } from '../../settings/carried-inputs.js'
import type { ExecutorContext } from '../steps/context.js'
import { stopExpiry } from './expiry.js'
import { describeLastShare, reportCandidates, storeOf } from './record.js'

export async function pause(context: ExecutorContext, set: CandidateSet): Promise<void> {
  const { api, journal, members = [], release, reporter, result } = context
  const store = storeOf(context)
  const objects = manifestObjectsOf(members)
  const pending = pendingRevisionOf(context, set, await countParts(objects))
  // The parts may hold Secrets, so a later run must be able to find them if this one is killed.
  await store.update(api, (record) => withCandidatesUpdated(record, set.id, { pending }))
  await store.saveObjects(api, pending.id, objects)

  // The live revision still describes the cluster, unless an earlier stage has changed its objects.
  const isSettled = !journal.netWrites.some(isRestorable)
  await store.update(api, (record) => ({
    ...withCandidatesUpdated(record, set.id, { state: 'paused' }),
    unsettledBy: isSettled ? release?.initialRecord.unsettledBy : record.unsettledBy,
  }))
  // Only now, so that a run which is killed never leaves a canary that neither expires nor is paused.
  await stopExpiry(api, set)

  for (const object of members.filter(({ id }) => result.objects.get(id)?.action === 'None')) {
    const note = { ...locationOf(object), message: 'not applied until the promotion' }
    reporter.emit({ type: 'state', note, state: 'Skipped', quiet: true })
  }
  const { record } = store
  reporter.emit({ type: 'revision', revision: record.unsettledBy ? undefined : record.live })
  reportCandidates(context, set, 'Paused', describePause(context, set))
}

function describePause(context: ExecutorContext, set: CandidateSet): Note {
  const share = describeLastShare(context.result) ?? 'no traffic'
  const stable = describeStableVersion(storeOf(context).record)
  const pinned = set.candidates.filter(({ traffic }) => traffic === 'route')
  const names = formatList(pinned.map(({ stable: ref }) => displayName({ ref })))
  const caution = ` Until then, let nothing restart ${names}: its Service selects only its present pods.`
  return {
    message: `The ${describeCandidates({ set })} is paused with ${share}, and nothing watches it. Still running beside it: ${stable}.`,
    next: `finish the deploy with \`mode: promote\` and \`candidate: ${set.id}\`, or remove it with \`mode: abort\`.${pinned.length > 0 ? caution : ''}`,
  }
}

function pendingRevisionOf(
  context: ExecutorContext,
  set: CandidateSet,
  parts: number,
): PendingRevision {
  const { journal, settings, skippedInputs } = context
  const { record } = storeOf(context)
  const checks = context.checks?.checks ?? []
  const sampled = checks.filter((check) => check.kind !== 'run')
  return {
    // With this number, the parts become orphans once another revision has taken it.
    id: `${nextRevisionNumber(record)}-${set.id}`,
    parts,
    skippedInputs,
    follows: record.live,
    inputs: inputsToCarry(settings),
    checks: sampled.length > 0 ? formatChecks(sampled) : undefined,
    commandChecks: checks.flatMap(({ kind, name }) => (kind === 'run' ? name : [])),
    applied: journal.netWrites.map(({ change }) => toObjectRef(change.ref)),
  }
}
