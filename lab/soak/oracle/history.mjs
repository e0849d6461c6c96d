// The oracle's model of a release, written from docs/releases.md.

/**
 * @typedef {object} History
 * @property {'new' | 'settled' | 'paused' | 'stuck' | 'unfinished'} state `stuck` follows a rolling
 *   update that timed out, and `unfinished` any other run that left its work half done.
 * @property {{ number: number, version: object, isAbandoned?: boolean }[]} revisions
 * @property {number} [live] The revision that completed last.
 * @property {object} [running] The version that the cluster must match, if that is known.
 * @property {object} [candidate] The version that is paused.
 * @property {History} [withoutCandidate] What an abort of that version returns to.
 * @property {('live' | 'previous')[]} rollsBackTo Where `mode: rollback` may go by default.
 * @property {string} [annotation] The value of the controller's annotation.
 * @property {boolean} [mayHaveOrphans] A run was interrupted since the last new revision.
 */

/** @type {History} */
export const NEW_RELEASE = { state: 'new', revisions: [], rollsBackTo: ['previous'] }

export function afterCompleting(history, version) {
  const { revisions, live } = history
  if (versionOf(history, live)?.id === version.id) return settledAt(history, live)
  const number = revisions.length + 1
  const extended = { ...history, revisions: [...revisions, { number, version }] }
  return { ...settledAt(extended, number), mayHaveOrphans: false }
}

export function afterRollingBackTo(history, target) {
  const revisions = history.revisions.map((revision) =>
    revision.number < target ? revision : { ...revision, isAbandoned: revision.number > target },
  )
  return settledAt({ ...history, revisions }, target)
}

/** The cluster has changes that no revision describes, so a rollback returns to the live one. */
export function leftAs(history, state, running) {
  return { ...history, state, running, rollsBackTo: ['live'] }
}

export function pausedWith(history, candidate) {
  return { ...leftAs(history, 'paused', history.running), candidate, withoutCandidate: history }
}

export function settledAt(history, live) {
  const running = versionOf(history, live)
  return { ...history, state: 'settled', live, running, rollsBackTo: ['previous'] }
}

/** The revisions that `mode: rollback` may choose. `undefined` means that it may find none. */
export function defaultRollbackTargets({ revisions, live, rollsBackTo }) {
  const previous = revisions.findLast(({ number, isAbandoned }) => number < live && !isAbandoned)
  return rollsBackTo.map((target) => (target === 'live' ? live : previous?.number))
}

function versionOf({ revisions }, wanted) {
  return revisions.find(({ number }) => number === wanted)?.version
}
