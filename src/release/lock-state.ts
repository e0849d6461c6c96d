// The content of a release's lock, and the pure functions that change it. docs/formats.md
// describes the format. Every change is safe to repeat, in case the response to a write is lost.
import { digList, digNumber, digString, parseJson } from '../model/json.js'
import { oneLine } from '../model/sanitize.js'

/** A run that holds the lock or waits for it. All but `id` are only for messages. */
export interface LockingRun {
  id: string
  mode?: string
  commit?: string
  actor?: string
  runUrl?: string
}

export interface LockState {
  /** The holder, and then the waiting runs in order of arrival, so that the newest deploys last. */
  runs: LockingRun[]
  /** The holder raises this with each renewal. It is 0 until a waiting run notices its turn. */
  renewals: number
}

export const UNLOCKED: LockState = { runs: [], renewals: 0 }

export function isHeldBy({ runs }: LockState, run: LockingRun): boolean {
  return runs[0]?.id === run.id
}

/** Adds the run to the end of the queue, unless it is in it already. */
export function withRun(state: LockState, run: LockingRun): LockState {
  const isQueued = state.runs.some(({ id }) => id === run.id)
  return isQueued ? state : { ...state, runs: [...state.runs, run] }
}

/** Removes the run. If it held the lock, the lock passes to the next run. */
export function withoutRun(state: LockState, run: LockingRun): LockState {
  return {
    runs: state.runs.filter(({ id }) => id !== run.id),
    renewals: isHeldBy(state, run) ? 0 : state.renewals,
  }
}

/** Renews the lock, if the run holds it. */
export function renewedBy(state: LockState, run: LockingRun, renewals: number): LockState {
  return isHeldBy(state, run) ? { ...state, renewals } : state
}

/** For example, `the deploy of commit 9f2c1e0 by octocat (https://github.com/…/runs/7)`. */
export function describeRun({ mode = 'run', commit, actor, runUrl }: LockingRun): string {
  const source = [
    commit && `of commit ${commit.slice(0, 7)}`,
    actor && `by ${actor}`,
    runUrl && `(${runUrl})`,
  ].filter(Boolean)
  return oneLine([source.length > 0 ? 'the' : 'another', mode, ...source].join(' '))
}

/** A damaged lock counts as unlocked, so that it cannot block a release forever. */
export function parseLockState(text: string): LockState {
  const content = parseJson(text)
  const runs = digList(content, 'runs').flatMap((run): LockingRun[] => {
    const [id, mode, commit, actor, runUrl] = ['id', 'mode', 'commit', 'actor', 'runUrl'].map(
      (field) => digString(run, field),
    )
    return id ? [{ id, mode, commit, actor, runUrl }] : []
  })
  return { runs, renewals: digNumber(content, 'renewals') ?? 0 }
}
