import type { Target, TimedEvent } from '../events/event.js'
import { foldEvents } from '../events/fold.js'
import {
  hasChangedObjects,
  type LeftObject,
  objectsLeftInPlace,
  phaseOf,
  rankedProblems,
  type RunResult,
} from '../events/result.js'
import type { StepResult } from '../model/candidate-result.js'
import type { CheckResult } from '../model/check-result.js'
import type { LiveState } from '../model/live-state.js'
import type { ObjectRef } from '../model/object.js'
import type { Mode, Phase, RollbackResult } from '../model/outcome.js'
import type { FailureReason, Note, Problem } from '../model/problem.js'
import type { ManualRollback, RevisionSummary } from '../model/revision.js'
import { oneLine } from '../model/sanitize.js'
import { pluralize } from '../model/text.js'
import { formatChain, formatTitleWithDetail } from './note.js'
import { formatDownWorkloads } from './outage.js'
import { type ResourceResult, toResourceResults } from './resources.js'

/** The result of an automatic rollback. */
export interface RollbackReport {
  result: RollbackResult
  restored: ObjectRef[]
  /** Undefined if it deleted nothing. */
  deleted?: ObjectRef[]
  /** When the rollback started, in seconds since the run started. */
  start: number
  seconds: number
  message: string
  detail?: string
}

/** The complete result of a run. This is the released format of the report file: see docs/formats.md. */
export interface Report {
  version: 1
  /** Undefined if the run could not start. */
  mode?: Mode
  target?: Target
  phase: Phase
  status: string
  /** The first root cause. Undefined if the phase is `Completed`. */
  failure?: { reason: FailureReason; message: string }
  /** Undefined if no rollback started. */
  rollback?: RollbackReport
  /** What a run that did not complete leaves behind. Undefined if there is nothing. */
  leftInPlace?: LeftObject[]
  /** What a run that did not complete leaves running. Undefined if it could not be read. */
  live?: LiveState
  /** What became of a canary's or a blue-green deploy's candidates, and what is live now. */
  candidate?: RunResult['candidate']
  /** Undefined if the run had no candidate. */
  steps?: StepResult[]
  changed: boolean
  revision?: number
  /** Set in `mode: rollback` and in its plan, once the revision is chosen. */
  manualRollback?: ManualRollback
  /** Set in `mode: history`. Newest first. */
  history?: RevisionSummary[]
  url?: string
  /** In seconds. */
  duration: number
  counts: { errors: number; warnings: number; retries: number }
  /** Sorted with the most severe error first. */
  errors: Problem[]
  warnings: Note[]
  notices: Note[]
  resources: ResourceResult[]
  /** One entry for each check in each step. Undefined if no check was reached. */
  checks?: CheckResult[]
}

type ReportDetails = Pick<
  Report,
  | 'target'
  | 'rollback'
  | 'leftInPlace'
  | 'live'
  | 'candidate'
  | 'steps'
  | 'errors'
  | 'warnings'
  | 'notices'
  | 'resources'
  | 'checks'
>

/** Folds a run's redacted events into its result, and converts the result to the report format. */
export function buildReport(events: readonly TimedEvent[], duration: number): Report {
  const result = foldEvents(events)
  const { target, warnings, notices } = result
  const leftInPlace = objectsLeftInPlace(result)
  return assembleReport(result, duration, warnings.length, {
    target,
    rollback: toRollbackReport(result),
    leftInPlace: leftInPlace.length > 0 ? leftInPlace : undefined,
    live: result.live,
    candidate: result.candidate,
    steps: result.steps.length > 0 ? result.steps : undefined,
    errors: rankedProblems(result),
    warnings,
    notices,
    resources: toResourceResults(result, duration),
    checks: result.checks.length > 0 ? result.checks : undefined,
  })
}

/**
 * The fallback for when `buildReport` fails. It has the run's true outcome, but none of the text in
 * `result`, which is not redacted.
 */
export function buildMinimalReport(result: RunResult, warnings: Note[], duration: number): Report {
  const message = 'see the log, because the report could not be built'
  const rollback = toRollbackReport(result)
  return assembleReport(result, duration, result.warnings.length + warnings.length, {
    rollback: rollback && { ...rollback, message, detail: undefined },
    candidate: result.candidate && { ...result.candidate, message, next: undefined },
    errors: rankedProblems(result).map(({ reason }) => ({ reason, message })),
    warnings,
    notices: [],
    resources: [],
  })
}

/** Adds the run's outcome to `details`, which has every field that can contain text from the run. */
function assembleReport(
  result: RunResult,
  duration: number,
  warningCount: number,
  details: ReportDetails,
): Report {
  const { mode, revision, url, retries } = result
  const { target, rollback, leftInPlace, ...lists } = details
  const { errors } = lists
  const phase = phaseOf(result)
  const counts = { errors: errors.length, warnings: warningCount, retries }
  return {
    version: 1,
    mode,
    target,
    phase,
    status: formatStatus(phase, counts, rollback),
    failure: errors[0] && toFailure(errors[0], formatDownWorkloads(details)),
    rollback,
    leftInPlace,
    changed:
      hasChangedObjects(result) ||
      result.hasRemovedCandidate === true ||
      result.isReleaseDeleted === true,
    revision,
    manualRollback: result.manualRollback,
    history: result.history,
    url,
    duration,
    counts,
    ...lists,
  }
}

function toRollbackReport({ rollback, objects }: RunResult): RollbackReport | undefined {
  if (!rollback || rollback.result === 'None') return undefined
  const { note, revision, leavesChanges, ...rest } = rollback
  const deleted = [...objects.values()].flatMap(({ object, action }) =>
    action === 'Pruned' ? object : [],
  )
  return {
    ...rest,
    deleted: deleted.length > 0 ? deleted : undefined,
    message: note.message,
    detail: note.detail,
  }
}

function formatStatus(
  phase: Phase,
  { errors, warnings }: Report['counts'],
  rollback?: RollbackReport,
): string {
  const countsText = [
    errors && pluralize(errors, 'error'),
    warnings && pluralize(warnings, 'warning'),
  ]
    .filter(Boolean)
    .join(', ')
  const status = countsText ? `${phase} (${countsText})` : phase
  if (!rollback) return status
  return `${status}, ${rollback.result === 'Succeeded' ? 'rolled back' : 'rollback failed'}`
}

function toFailure(problem: Problem, downWorkloads: string): Report['failure'] {
  const chain = problem.chain?.length ? ` (${formatChain(problem)})` : ''
  const cause = oneLine(formatTitleWithDetail(problem) + chain, 1000)
  const message = downWorkloads
    ? `${cause.replace(/\.$/, '')}; no pods are available in ${downWorkloads}`
    : cause
  return { reason: problem.reason, message }
}
