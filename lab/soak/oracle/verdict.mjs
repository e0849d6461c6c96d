// Checks what the runs of one step reported, and works out what the cluster must hold afterwards.
import { LOCK } from './objects.mjs'
import { correctOutcomes } from './outcomes.mjs'

/**
 * Overlapping runs must end as if one had started after the other. Returns the `violations`, and the
 * `outcomes` in that order. They stop at a wrong verdict, after which nothing can be predicted.
 */
export function judgeRuns(history, runs, recordedRevision) {
  const ordered = runs.toSorted((a, b) => writingPeriod(a).from - writingPeriod(b).from)
  const violations = [...runs.flatMap(findInconsistencies), ...findInterleaving(ordered)]
  const outcomes = []
  for (const run of ordered) {
    const correct = correctOutcomes(outcomes.at(-1)?.history ?? history, run, recordedRevision)
    const outcome = correct.find(({ outputs }) => hasOutputs(run, outputs))
    if (!outcome) return { violations: [...violations, wrongVerdict(run, correct)] }
    if (outcome.writesNothing && run.writes.some(isOutsideLock)) {
      violations.push({ kind: 'needless write', message: 'a run that was refused has written' })
    }
    outcomes.push(outcome)
  }
  return { violations, outcomes }
}

function hasOutputs(run, outputs) {
  return Object.entries(outputs).every(([name, value]) => (run.outputs[name] ?? '') === value)
}

function wrongVerdict(run, correct) {
  const expected = correct.map(({ outputs }) => JSON.stringify(outputs)).join(' or ')
  const actual = Object.keys(correct[0].outputs).map((name) => [name, run.outputs[name]])
  const isFalseSuccess = run.code === 0 && !correct.some(({ outputs }) => isSuccess(outputs))
  return {
    kind: isFalseSuccess ? 'false success' : 'wrong verdict',
    message: `${JSON.stringify(Object.fromEntries(actual))} instead of ${expected}`,
  }
}

function findInconsistencies({ interruptedBy, signal, code, outputs, report, summary }) {
  if (interruptedBy === 'kill') return []
  const broken = {
    'the run hung, or died of a signal': signal !== null,
    'the report or the summary is missing': !report || !summary,
    'the report has another phase than the outputs': report && report.phase !== outputs.phase,
    'the exit code does not match the phase': isSuccess(outputs) !== (code === 0),
    'the error count does not match the phase':
      isSuccess(outputs) !== (outputs['error-count'] === '0'),
  }
  const messages = Object.keys(broken).filter((message) => broken[message])
  return messages.map((message) => ({ kind: 'inconsistent report', message }))
}

function findInterleaving(ordered) {
  const [first, second] = ordered.filter(({ writes }) => writes.some(isOutsideLock))
  if (!second || writingPeriod(first).to <= writingPeriod(second).from) return []
  return [{ kind: 'interleaved writes', message: 'two runs wrote at the same time' }]
}

/** A run that only took the lock and gave it back has an empty period, at the time of the latter. */
function writingPeriod({ writes, endedAt }) {
  const times = writes.filter(isOutsideLock).map(({ time }) => time)
  if (times.length > 0) return { from: times[0], to: times.at(-1) }
  const time = writes.findLast(({ isAccepted }) => isAccepted)?.time ?? endedAt
  return { from: time, to: time }
}

function isOutsideLock({ name }) {
  return name !== LOCK
}

function isSuccess({ phase }) {
  return phase === 'Completed' || phase === 'Paused'
}
