// Ends a deploy with `promote: manual`: stores what `mode: promote` needs, and leaves the candidates up.
import { formatChecks } from '../checks/format.js'
import { toObjectRef } from '../cluster/api.js'
import type { CandidateSet } from '../plan/candidate.js'
import { locationOf } from '../plan/plan.js'
import {
  describeCandidates,
  describeStableVersion,
  type PendingRevision,
} from '../release/candidate-record.js'
import { nextRevisionNumber, withCandidatesUpdated } from '../release/history.js'
import { manifestObjectsOf } from '../release/release.js'
import { isRestorable } from '../rollback/decision.js'
import { inputsToCarry } from '../settings/carried-inputs.js'
import { stopExpiry } from './candidate-expiry.js'
import type { ExecutorContext } from './context.js'
import { describeLastShare, reportCandidates, storeOf } from './record-candidates.js'

export async function pause(context: ExecutorContext, set: CandidateSet): Promise<void> {
  const { api, journal, members = [], release, reporter, result } = context
  const store = storeOf(context)
  const pending = await savePendingRevision(context, set)
  // The live revision still describes the cluster, unless an earlier stage has changed its objects.
  const isSettled = !journal.netWrites.some(isRestorable)
  await store.update(api, (record) => ({
    ...withCandidatesUpdated(record, set.id, { state: 'paused', pending }),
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
  reportCandidates(context, set, 'Paused', {
    message: `The ${describeCandidates({ set })} is paused with ${describeLastShare(result) ?? 'no traffic'}, and nothing watches it. Still running beside it: ${describeStableVersion(record)}.`,
    next: `finish the deploy with \`mode: promote\` and \`candidate: ${set.id}\`, or remove it with \`mode: abort\`.`,
  })
}

async function savePendingRevision(
  context: ExecutorContext,
  set: CandidateSet,
): Promise<PendingRevision> {
  const { api, journal, members = [], settings, skippedInputs } = context
  const store = storeOf(context)
  const checks = context.checks?.checks ?? []
  const sampled = checks.filter((check) => check.kind !== 'run')
  // It is numbered like the revision that it will become, so that parts which a killed run left are found.
  const id = `${nextRevisionNumber(store.record)}-${set.id}`
  return {
    id,
    parts: await store.saveObjects(api, id, manifestObjectsOf(members)),
    skippedInputs,
    follows: store.record.live,
    inputs: inputsToCarry(settings),
    checks: sampled.length > 0 ? formatChecks(sampled) : undefined,
    commandChecks: checks.flatMap(({ kind, name }) => (kind === 'run' ? name : [])),
    applied: journal.netWrites.map(({ change }) => toObjectRef(change.ref)),
  }
}
