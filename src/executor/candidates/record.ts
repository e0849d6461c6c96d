// Keeps the release record, and the run's result, up to date with this run's candidates.
import type { Api } from '../../cluster/api.js'
import { describeError } from '../../cluster/problems.js'
import type { RunResult } from '../../events/result.js'
import { CANDIDATE_LABEL } from '../../model/candidate.js'
import type { CandidateResult } from '../../model/candidate-result.js'
import { digList, digString } from '../../model/json.js'
import { type Note } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import type { CandidateSet } from '../../plan/candidate.js'
import { describeCandidates, describeStableVersion } from '../../release/candidate-record.js'
import { withCandidatesUpdated, withoutCandidates } from '../../release/history.js'
import type { ReleaseStore } from '../../release/store.js'
import type { ExecutorContext } from '../steps/context.js'
import { deleteExpiryJobs, stopExpiry } from './expiry.js'

type RecordContext = Pick<
  ExecutorContext,
  'api' | 'clock' | 'provenance' | 'release' | 'reporter' | 'result' | 'signal'
>

/** Why the candidates were taken out of traffic, and whether they are still there. */
export type CandidateEnd = Exclude<CandidateResult['state'], 'Running' | 'Paused'>

/** Records everything that the run may create or redirect, before it does any of that. */
export async function recordCandidates(context: RecordContext, set: CandidateSet): Promise<void> {
  const { api, clock, provenance } = context
  const stable = await Promise.all(set.candidates.map((candidate) => api.get(candidate.stable)))
  const images = stable
    .flatMap((live) => digList(live, 'spec', 'template', 'spec', 'containers'))
    .flatMap((container) => digString(container, 'image') ?? [])
  const time = clock.date().toISOString()
  const details = { time, commit: provenance.commit, stableImages: [...new Set(images)] }
  await storeOf(context).update(api, (record) => ({
    ...record,
    candidates: { set, state: 'testing', ...details },
  }))
  reportCandidates(context, set, 'Running', stillRunning(set))
}

export async function recordPromotion(context: RecordContext, set: CandidateSet): Promise<void> {
  await storeOf(context).update(context.api, (record) =>
    withCandidatesUpdated(record, set.id, { state: 'promoting' }),
  )
  reportCandidates(context, set, 'Running', stillRunning(set))
}

/** Call this once the candidates get no traffic. A failure is only a warning: the next run repeats this. */
export async function recordEnd(
  context: RecordContext,
  set: CandidateSet,
  end: CandidateEnd,
): Promise<void> {
  const { api, reporter, result } = context
  const store = storeOf(context)
  if (result.candidate?.state === 'Running' || result.candidate?.state === 'Paused') {
    reportCandidates(context, set, end, describeEnd(context, set, end))
  }
  try {
    if (end === 'Withdrawn') await forgetCandidates(api, store, set)
    // The record keeps a promotion until its revision is live.
    else if (end === 'Promoted') await deleteExpiryJobs(api, set)
    else {
      await stopExpiry(api, set)
      await markWithdrawn(api, store, set)
    }
  } catch (error) {
    reporter.warning({
      message: `${describeCandidates({ set })} gets no traffic, but its clean-up is left to the next run`,
      detail: describeError(error),
    })
  }
}

/** Deletes what was stored and created to keep track of candidates that are gone, and the record's entry last. */
export async function forgetCandidates(
  api: Api,
  store: ReleaseStore,
  set: CandidateSet,
): Promise<void> {
  const { candidates } = store.record
  const pending = candidates?.set.id === set.id ? candidates.pending : undefined
  await deleteExpiryJobs(api, set)
  if (pending) {
    await markWithdrawn(api, store, set)
    await store.deleteUnusedParts(api, [pending])
  }
  await store.update(api, (record) => withoutCandidates(record, set.id))
}

export function markWithdrawn(api: Api, store: ReleaseStore, { id }: CandidateSet): Promise<void> {
  return store.update(api, (record) => withCandidatesUpdated(record, id, { withdrawn: true }))
}

export function reportCandidates(
  { reporter }: Pick<RecordContext, 'reporter'>,
  { id, strategy }: CandidateSet,
  state: CandidateResult['state'],
  note: Note,
): void {
  reporter.emit({ type: 'candidate', candidate: { id, strategy, state }, note })
}

/** For example, `25% of the traffic`. Undefined if the candidates have had none. */
export function describeLastShare({ steps }: RunResult): string | undefined {
  const shares = steps.findLast(({ kind }) => kind === 'traffic')?.shares ?? []
  const percents = new Set(shares.map(({ percent }) => `${percent}%`))
  return percents.size > 0 ? `${formatList([...percents])} of the traffic` : undefined
}

export function storeOf({ release }: Pick<RecordContext, 'release'>): ReleaseStore {
  if (!release) throw new Error('A candidate needs a release.')
  return release.store
}

/** The closing lines, if no later event says what became of the candidates. */
function stillRunning(set: CandidateSet): Note {
  return {
    message: `The ${describeCandidates({ set })} may still be running.`,
    next: 'remove it with `mode: abort`, or deploy again.',
  }
}

function describeEnd(context: RecordContext, set: CandidateSet, end: CandidateEnd): Note {
  const subject = `The ${describeCandidates({ set })}`
  if (end === 'Promoted') return { message: `${subject} was promoted.` }

  const { record } = storeOf(context)
  if (record.candidates?.state === 'promoting') {
    const next = 'to remove it and roll back, use `mode: abort`.'
    const message = `${subject} was stopped during its promotion.`
    return end === 'Kept' ? { message, next } : { message }
  }
  const share = describeLastShare(context.result)
  const { unsettledBy } = context.release?.initialRecord ?? {}
  // Any other run reads what is live, and reports that. A cancelled one has no time to.
  const nowLive = context.signal.aborted
    ? ` Now live: ${describeStableVersion({ ...record, unsettledBy })}.`
    : ''
  const message = `${subject} was stopped ${share ? `after it had reached ${share}` : 'before its first step'}.${nowLive}`
  const next = `inspect it with \`kubectl get pods -n ${set.candidates[0]?.ref.namespace ?? ''} -l ${CANDIDATE_LABEL}\`, then remove it with \`mode: abort\`.`
  return end === 'Kept' ? { message, next } : { message }
}
