import { assertSafeStoredChecks } from '../checks/input/stored.js'
import { toObjectRef } from '../cluster/api.js'
import { manifestOf } from '../manifests/directives.js'
import { ProblemError } from '../model/problem.js'
import { formatList } from '../model/text.js'
import type { CandidateSet } from '../plan/candidate.js'
import { locationOf } from '../plan/plan.js'
import { resolveObjects } from '../planner/resolve.js'
import { candidatesToPromote } from '../release/approval.js'
import { describeCandidates } from '../release/candidate-record.js'
import { nextRevisionNumber } from '../release/history.js'
import { Release } from '../release/release.js'
import { withCarriedInputs } from '../settings/carried-inputs.js'
import { promotionStrategy } from '../strategy/promotion.js'
import { hasAvailablePod } from './candidates/earlier.js'
import type { RunContext } from './context.js'
import { deploy } from './deploy.js'

const POLL_INTERVAL_MS = 1000

/** `mode: promote`: finishes a paused deploy from the release record, or resumes doing so. */
export async function runPromoteMode(run: RunContext): Promise<void> {
  const { api, reporter } = run
  const release = await Release.readRequired(run)
  const { initialRecord: record, store } = release
  const candidates = candidatesToPromote(record, run.settings.candidate)
  const { set, state, commit, time, pending } = candidates
  reporter.info(`Promoting ${describeCandidates(candidates)}, which was started at ${time}`)

  if (run.settings.checks === undefined && pending.checks !== undefined) {
    // The deploy reads them again, and reports their warnings.
    const readContext = { cwd: run.host.cwd, signal: api.signal, warn: () => undefined }
    await assertSafeStoredChecks(pending.checks, readContext)
  }
  const checks = run.settings.checks ?? pending.checks
  const context = {
    ...run,
    settings: {
      ...withCarriedInputs(run.settings, pending.inputs),
      checks,
      createNamespace: false,
    },
    // The objects come from the paused deploy's commit, not from the one that this run checked out.
    provenance: { ...run.provenance, commit },
    skippedInputs: pending.skippedInputs,
  }
  const stored = await store.loadRevision(api, { ...pending, number: nextRevisionNumber(record) })
  const members = await resolveObjects(context, stored.map(manifestOf))
  if (state === 'paused') await assertStillAvailable(context, set)

  if (run.settings.checks === undefined && pending.commandChecks.length > 0) {
    reporter.warning({
      message: `the paused deploy's run checks are not repeated: ${formatList(pending.commandChecks)}`,
      detail: 'They passed at every step. Commands are never stored in the cluster.',
      next: 'to run them again after the promotion, give this step the same `checks`.',
    })
  }
  const ranOnce = members.filter(({ id }) => set.ranOnce.includes(id))
  for (const object of ranOnce) {
    const note = { ...locationOf(object), message: 'it ran before the deploy paused' }
    reporter.emit({ type: 'state', note, state: 'Skipped' })
  }
  await deploy(context, {
    objects: members.filter((member) => !ranOnce.includes(member)),
    members,
    release,
    isPromotion: true,
    strategy: promotionStrategy(set, { startsExpiry: state === 'paused' }),
  })
}

/** Nothing has watched the candidates since the pause, and what was approved is a version that runs. */
async function assertStillAvailable(
  { api, clock, settings }: RunContext,
  { candidates }: CandidateSet,
): Promise<void> {
  const deadline = clock.now() + settings.failureGrace
  for (const { ref } of candidates) {
    let live = await api.get(ref)
    while (live && !hasAvailablePod(live) && clock.now() < deadline) {
      await clock.sleep(POLL_INTERVAL_MS, api.signal)
      live = await api.get(ref)
    }
    if (hasAvailablePod(live)) continue
    throw new ProblemError({
      object: toObjectRef(ref),
      reason: live ? 'NotVerified' : 'Deleted',
      message: `the candidate ${live ? 'has no available pod any more' : 'was deleted'}, so nothing is promoted`,
      next: 'clean up with `mode: abort`, or deploy again.',
    })
  }
}
