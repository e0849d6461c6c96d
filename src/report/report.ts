import { isCustomResource, isWorkload } from '../model/kinds.js'
import { describeObject, objectIdOf, type ObjectRef } from '../model/object.js'
import type { Mode, Phase, RollbackResult } from '../model/outcome.js'
import { type FailureReason, isTimeout, type Note, type Problem } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import type { LogEntry, Fact, Target } from './entry.js'
import { oneLine } from '../model/sanitize.js'
import { chainOf, gistOf } from './note.js'
import { isChanged, resourcesOf, type ResourceResult } from './resources.js'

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

export function buildReport(entries: LogEntry[], duration: number): Report {
  const errors = errorsOf(entries)
  const warnings = entries.filter(({ level }) => level === 'warning').map(noteOf)
  const resources = resourcesOf(entries, duration)
  const rollback = rollbackOf(entries)
  const phase = phaseOf(errors, resources, rollback)
  const retries = entries.filter(({ fact }) => fact?.type === 'retry').length
  const counts = { errors: errors.length, warnings: warnings.length, retries }
  return {
    version: 1,
    mode: lastFact(entries, 'start')?.mode,
    target: lastFact(entries, 'target')?.target,
    phase,
    status: statusOf(phase, counts, rollback),
    failure: errors[0] && failureOf(errors[0]),
    rollback,
    changed: resources.some(isChanged),
    revision: lastFact(entries, 'revision')?.revision,
    url: lastFact(entries, 'url')?.url,
    duration,
    counts,
    errors,
    warnings,
    notices: entries.filter(({ level }) => level === 'notice').map(noteOf),
    resources,
  }
}

function lastFact<Type extends Fact['type']>(
  entries: LogEntry[],
  type: Type,
): Extract<Fact, { type: Type }> | undefined {
  return entries
    .map(({ fact }) => fact)
    .findLast((fact): fact is Extract<Fact, { type: Type }> => fact?.type === type)
}

function noteOf({ level, time, elapsed, fact, ...note }: LogEntry): Note {
  return note
}

/** The first of these decides the run. What went wrong in a rollback is never its root cause. */
function errorsOf(entries: LogEntry[]): Problem[] {
  const rollbackStart = entries.findIndex(({ fact }) => fact?.type === 'rollback')
  const rank = ({ reason }: LogEntry, index: number): number => {
    if (reason === 'Cancelled') return 0
    if (rollbackStart >= 0 && index >= rollbackStart) return 3
    return isTimeout(reason) ? 2 : 1
  }
  return entries
    .flatMap((entry, index) => (entry.level === 'error' ? { entry, rank: rank(entry, index) } : []))
    .sort((a, b) => a.rank - b.rank)
    .map(({ entry }) => ({ ...noteOf(entry), reason: entry.reason ?? 'InternalError' }))
}

function rollbackOf(entries: LogEntry[]): Rollback | undefined {
  const steps = entries.filter(({ fact }) => fact?.type === 'rollback')
  const [first] = steps
  const last = steps.at(-1)
  if (!first || last?.fact?.type !== 'rollback' || last.fact.result === 'None') return undefined
  const { result, restored, seconds } = last.fact
  return {
    result,
    restored,
    start: first.elapsed,
    seconds,
    message: last.message,
    detail: last.detail,
  }
}

function phaseOf(errors: Problem[], resources: ResourceResult[], rollback?: Rollback): Phase {
  const [worst] = errors
  if (!worst) return 'Completed'
  if (worst.reason === 'Cancelled') return 'Cancelled'
  if (isTimeout(worst.reason)) return 'TimedOut'
  const failed = new Set(errors.flatMap(({ object }) => (object ? objectIdOf(object) : [])))
  const anotherIsReady = resources.some(
    (resource) =>
      (isWorkload(resource) || isCustomResource(resource)) &&
      resource.state === 'Ready' &&
      resource.action !== 'Pruned' &&
      !failed.has(objectIdOf(resource)),
  )
  return failed.size > 0 && anotherIsReady && !rollback ? 'PartiallyFailed' : 'Failed'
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
