import type { Target, TimedEvent } from '../events/event.js'
import { foldEvents } from '../events/fold.js'
import { hasChangedObjects, phaseOf, rankedProblems, type RunResult } from '../events/result.js'
import { describeObject, type ObjectRef } from '../model/object.js'
import type { Mode, Phase, RollbackResult } from '../model/outcome.js'
import type { FailureReason, Note, Problem } from '../model/problem.js'
import { oneLine } from '../model/sanitize.js'
import { pluralize } from '../model/text.js'
import { chainOf, gistOf } from './note.js'
import { resourcesOf, type ResourceResult } from './resources.js'

export interface Rollback {
  result: RollbackResult
  restored: ObjectRef[]
  /** When it began, in seconds of the run. */
  start: number
  seconds: number
  message: string
  detail?: string
}

/** All that a run came to. This is the report file's format: see docs/reports.md. */
export interface Report {
  version: 1
  /** Missing where the run could not start. */
  mode?: Mode
  target?: Target
  phase: Phase
  status: string
  /** The first root cause. Missing when `Completed`. */
  failure?: { reason: FailureReason; message: string }
  /** Missing where none began. */
  rollback?: Rollback
  changed: boolean
  revision?: number
  url?: string
  /** In seconds. */
  duration: number
  counts: { errors: number; warnings: number; retries: number }
  /** Worst first. */
  errors: Problem[]
  warnings: Note[]
  notices: Note[]
  resources: ResourceResult[]
}

/** Folds a run's redacted events into its result, and returns that in the report's format. */
export function buildReport(events: readonly TimedEvent[], duration: number): Report {
  const result = foldEvents(events)
  const { mode, target, revision, url, warnings, notices, retries } = result
  const errors = rankedProblems(result)
  const rollback = rollbackOf(result)
  const phase = phaseOf(result)
  const counts = { errors: errors.length, warnings: warnings.length, retries }
  return {
    version: 1,
    mode,
    target,
    phase,
    status: statusOf(phase, counts, rollback),
    failure: errors[0] && failureOf(errors[0]),
    rollback,
    changed: hasChangedObjects(result),
    revision,
    url,
    duration,
    counts,
    errors,
    warnings,
    notices,
    resources: resourcesOf(result, duration),
  }
}

function rollbackOf({ rollback }: RunResult): Rollback | undefined {
  if (!rollback || rollback.result === 'None') return undefined
  const { note, ...rest } = rollback
  return { ...rest, message: note.message, detail: note.detail }
}

function statusOf(
  phase: Phase,
  { errors, warnings }: Report['counts'],
  rollback?: Rollback,
): string {
  const tally = [errors && pluralize(errors, 'error'), warnings && pluralize(warnings, 'warning')]
    .filter(Boolean)
    .join(', ')
  const status = tally ? `${phase} (${tally})` : phase
  if (!rollback) return status
  return `${status}, ${rollback.result === 'Succeeded' ? 'rolled back' : 'rollback failed'}`
}

function failureOf(problem: Problem): Report['failure'] {
  const object = problem.object ? `${describeObject(problem.object)}: ` : ''
  const seen = problem.chain?.length ? ` (${chainOf(problem)})` : ''
  return { reason: problem.reason, message: oneLine(object + gistOf(problem) + seen, 1000) }
}
