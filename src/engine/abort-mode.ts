import { reportCandidates } from '../executor/candidates/record.js'
import { formatList } from '../model/text.js'
import { candidatesToAbort } from '../release/approval.js'
import { describeCandidates, describeStableVersion } from '../release/candidate-record.js'
import { Release } from '../release/release.js'
import {
  findUnavailableStable,
  onlyCandidateServes,
  removeRecordedCandidates,
} from './candidates/earlier.js'
import type { RunContext } from './context.js'
import { runRollbackMode } from './rollback-mode.js'

/** `mode: abort`: removes the release's candidates, so that only the stable version serves. */
export async function runAbortMode(context: RunContext): Promise<void> {
  const { reporter, settings } = context
  const release = await Release.readRequired(context)
  const { initialRecord: record, store } = release
  const candidates = candidatesToAbort(record, settings.candidate)
  if (!candidates) {
    reportNothingToAbort(context, release)
    return
  }
  const { set, state, pending } = candidates
  const name = describeCandidates(candidates)

  // The stable Deployments may already run the new version.
  if (state === 'promoting' && record.live !== undefined) {
    reporter.notice(`The promotion of ${name} had started, so this run rolls it back.`)
    const rollback = { mode: 'rollback', revision: record.live, createNamespace: false } as const
    return runRollbackMode({ ...context, settings: { ...settings, ...rollback } })
  }

  reporter.section(`Removing ${name}`)
  const unavailable = await findUnavailableStable(context, set)
  if (unavailable.length > 0) throw onlyCandidateServes(candidates, unavailable)
  await removeRecordedCandidates(context, store, candidates)
  if (state === 'promoting') {
    reporter.error({
      reason: 'NotVerified',
      message: `${name} was removed, but its promotion had started, so the new version may be live`,
      next: 'deploy the version that you want: this release has no revision to roll back to.',
    })
    return
  }
  const message = `The ${name} was removed. Now live: ${describeStableVersion(record)}.`
  reportCandidates(context, set, 'Withdrawn', { message })
  if (!pending?.applied.length) return
  reporter.warning({
    message: `what the deploy applied before it paused is left in place: ${formatList(pending.applied.map(({ kind, name }) => `${kind}/${name}`))}`,
    next: record.unsettledBy && 'to restore the objects that it changed, use `mode: rollback`.',
  })
}

function reportNothingToAbort({ reporter }: RunContext, { store }: Release): void {
  if (!store.exists) {
    const next = 'check `release` and `namespace`.'
    reporter.warning({ message: 'there is no such release, so nothing was aborted', next })
  } else if (store.record.unsettledBy) {
    reporter.warning({
      message: 'the release has no candidate, but its last run did not complete',
      next: 'to go back to the last revision that completed, use `mode: rollback`.',
    })
  } else reporter.notice('The release has no candidate, so there is nothing to abort.')
}
