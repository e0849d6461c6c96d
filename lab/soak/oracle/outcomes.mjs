// Predicts how a run may end, from the manual and the release's history.
import {
  afterCompleting,
  afterRollingBackTo,
  defaultRollbackTargets,
  leftAs,
  pausedWith,
  settledAt,
} from './history.mjs'
import { RECORD } from './objects.mjs'

/**
 * @typedef {object} Outcome
 * @property {Record<string, string>} outputs The outputs that the run must have.
 * @property {import('./history.mjs').History} history The release afterwards.
 * @property {boolean} [writesNothing]
 * @property {boolean} [replacesPods] Whether the pod template must change, if that matters.
 * @property {number} [migrations] How many migration Jobs the run must create, if that is known.
 * @property {boolean} [prunesMigrations] Only the latest migration Job may remain.
 */

const REASONS = {
  'missing image': 'ImagePullFailed',
  crash: 'CrashLoop',
  unschedulable: 'ProgressDeadlineExceeded',
  'failing check': 'CheckFailed',
}

const BY_MODE = { deploy, rollback, restart, promote, abort }

/**
 * Returns the outcomes that are correct for `run`. It reads what was done to the run and what the run
 * wrote, but not what it reported. `recordedRevision` is the record's live revision afterwards.
 * @returns {Outcome[]}
 */
export function correctOutcomes(history, run, recordedRevision) {
  const { command, interruptedBy, annotation = history.annotation } = run
  const current = { ...history, annotation }
  const usual = BY_MODE[command.mode](current, command, run.writes)
  if (interruptedBy) {
    const stopped = interrupted(current, run, recordedRevision)
    // A cancel during the last writes may come too late to stop anything.
    return interruptedBy === 'cancel' ? [stopped, ...usual] : [stopped]
  }
  if (run.handEdit) {
    const running = { ...command.version, ...run.handEdit }
    // The edit is found after the rollout, so the Deployment is ready and only the ConfigMap fails.
    const outputs = ended('PartiallyFailed', 'Superseded')
    return [{ outputs, history: leftAs(current, 'unfinished', running), migrations: 1 }]
  }
  // A run may give up if the cluster does not respond during its first 15 s.
  const mayGiveUp = run.metOutage || run.faults.includes('hang')
  return mayGiveUp ? [...usual, refused(current, 'ClusterUnreachable')] : usual
}

function deploy(history, { version, strategy, pauses, hasRoute }, writes) {
  if (version.flaw === 'misspelt field') return [refused(history, 'InvalidManifest')]
  if (version.flaw) return [{ ...brokenDeploy(history, version, strategy, writes), migrations: 1 }]
  const pinsService = strategy === 'blue-green' || (strategy === 'canary' && hasRoute)
  if (pinsService && history.state === 'stuck') {
    const outputs = ended('TimedOut', 'ProgressDeadlineExceeded', 'Succeeded')
    return [{ outputs, history, migrations: 1, replacesPods: false }]
  }
  if (pauses) {
    const paused = pausedWith(afterPreparing(history, writes), version)
    return [{ outputs: ended('Paused'), history: paused, migrations: 1, replacesPods: false }]
  }
  const outcome = completed(afterCompleting(history, version))
  const replacesPods = history.running && history.running.id !== version.id
  return [{ ...outcome, migrations: 1, prunesMigrations: true, replacesPods }]
}

function brokenDeploy(history, version, strategy, writes) {
  const reason = REASONS[version.flaw]
  const hasCandidate = strategy !== 'rolling'
  if (version.flaw === 'unschedulable') {
    return hasCandidate
      ? {
          outputs: ended('TimedOut', reason, 'Succeeded'),
          history: afterPreparing(history, writes),
          replacesPods: false,
        }
      : { outputs: ended('TimedOut', reason), history: leftAs(history, 'stuck', version) }
  }
  const outputs = { ...ended('Failed', reason, 'Succeeded'), revision: String(history.live) }
  // What was running comes back, with any hand edits, unless it was broken too.
  const restored = history.state === 'stuck' ? settledAt(history, history.live) : history
  return { outputs, history: restored, replacesPods: hasCandidate ? false : undefined }
}

/**
 * New objects are applied before a candidate starts, and stay after a timeout or an abort. The live
 * revision's own objects are untouched, so a rollback goes where it would have gone before.
 */
function afterPreparing(history, writes) {
  const hasAddedObject = writes.some(({ name }) => name === 'extra')
  return hasAddedObject ? { ...history, state: 'unfinished' } : history
}

function rollback(history, { revision }) {
  const targets = revision ? [revision] : defaultRollbackTargets(history)
  return targets.map((target) =>
    target
      ? { ...completed(afterRollingBackTo(history, target)), migrations: 0 }
      : refused(history, 'InvalidInput'),
  )
}

function restart(history) {
  return [{ ...completed(history), migrations: 0, replacesPods: true }]
}

function promote(history) {
  const outcome = completed(afterCompleting(history, history.candidate))
  return [{ ...outcome, migrations: 0, prunesMigrations: true }]
}

function abort(history) {
  const aborted = history.withoutCandidate
  return [{ outputs: ended('Completed'), history: aborted, migrations: 0, replacesPods: false }]
}

function interrupted(history, { command, interruptedBy, writes }, recordedRevision) {
  const outputs =
    interruptedBy === 'kill'
      ? { phase: 'InProgress' }
      : { phase: 'Cancelled', 'failure-reason': 'Cancelled' }
  // A revision may be recorded only once the cluster matches it.
  if (recordedRevision > history.revisions.length) {
    const recorded = afterCompleting(history, command.version)
    return { outputs, history: { ...recorded, state: 'unfinished', mayHaveOrphans: true } }
  }
  const hasChangedApp = writes.some(
    ({ name, isAccepted }) => isAccepted && !name.startsWith(RECORD),
  )
  const rollsBackTo = hasChangedApp ? ['live'] : ['live', 'previous']
  const unknown = leftAs(history, 'unfinished', undefined)
  return { outputs, history: { ...unknown, rollsBackTo, mayHaveOrphans: true } }
}

function completed(history) {
  return { outputs: { ...ended('Completed'), revision: String(history.live) }, history }
}

function refused(history, reason) {
  return { outputs: ended('Failed', reason), history, writesNothing: true, migrations: 0 }
}

function ended(phase, reason = '', rollback = 'None') {
  return { phase, 'failure-reason': reason, rollback }
}
