// Samples checks concurrently until a step passes or fails. "When a step passes" in docs/checks.md has the rules.
import pLimit from 'p-limit'
import { createAbortScope } from '../../model/abort.js'
import type { Clock } from '../../model/clock.js'
import type { Check } from '../core/check.js'
import type { Sample } from '../core/sample.js'
import type { Tally } from './tally.js'

export interface SamplingOptions<Checked extends Check> {
  clock: Clock
  signal: AbortSignal
  /** How long a check may stay unknown. */
  progressDeadline: number
  /** `index` counts the check's samples in this step, from zero. It must honour `signal`. */
  takeSample: (check: Checked, index: number, signal: AbortSignal) => Promise<Sample>
  onSample: (tally: Tally<Checked>) => void
  /** Called often. `passingSince` is set while every check passes. */
  watchRollouts: (passingSince?: number) => 'waiting' | 'held' | 'failed'
}

export type SamplingEnd<Checked extends Check> =
  | { type: 'passed' | 'rollout-failed' }
  | { type: 'failed' | 'inconclusive'; tallies: Tally<Checked>[] }

const POLL_INTERVAL_MS = 100

/** Rejects if the signal aborts. However it ends, no request or command is still running afterwards. */
export async function sampleChecks<Checked extends Check>(
  tallies: readonly Tally<Checked>[],
  options: SamplingOptions<Checked>,
): Promise<SamplingEnd<Checked>> {
  const scope = createAbortScope(options.signal)
  const scoped = { ...options, signal: scope.signal }
  // Commands share the workspace and the log, so they run one after another.
  const inTurn = pLimit(1)
  const loops = tallies.map((tally) => {
    const loop = (): Promise<void> => sampleRepeatedly(tally, scoped)
    return (tally.check.kind === 'run' ? inTurn(loop) : loop()).catch((error: unknown) =>
      scope.abort(error),
    )
  })
  try {
    return await waitForEnd(tallies, scoped)
  } finally {
    scope.abort()
    await Promise.all(loops)
  }
}

async function sampleRepeatedly<Checked extends Check>(
  tally: Tally<Checked>,
  { clock, signal, takeSample, onSample }: SamplingOptions<Checked>,
): Promise<void> {
  for (let index = 0; ; index++) {
    signal.throwIfAborted()
    const startedAt = clock.now()
    const sample = await takeSample(tally.check, index, signal)
    // A sample that was interrupted may look like a failure.
    signal.throwIfAborted()
    tally.add(sample, startedAt)
    onSample(tally)
    // The next command must not start after this one has failed the step.
    if (tally.hasFailed) await clock.sleep(Infinity, signal)
    if (tally.isFinal) return
    await clock.sleep(Math.max(0, startedAt + tally.check.interval - clock.now()), signal)
  }
}

async function waitForEnd<Checked extends Check>(
  tallies: readonly Tally<Checked>[],
  { clock, signal, progressDeadline, watchRollouts }: SamplingOptions<Checked>,
): Promise<SamplingEnd<Checked>> {
  let passingSince: number | undefined
  for (;;) {
    const now = clock.now()
    passingSince = tallies.every(({ isPassing }) => isPassing) ? (passingSince ?? now) : undefined
    const rollouts = watchRollouts(passingSince)
    if (rollouts === 'failed') return { type: 'rollout-failed' }

    const failed = tallies.filter(({ hasFailed }) => hasFailed)
    if (failed.length > 0) return { type: 'failed', tallies: failed }
    const overdue = tallies.filter((tally) => (tally.unknownFor(now) ?? -1) >= progressDeadline)
    if (overdue.length > 0) return { type: 'inconclusive', tallies: overdue }
    if (rollouts === 'held' && passingSince !== undefined) return { type: 'passed' }
    await clock.sleep(POLL_INTERVAL_MS, signal)
  }
}
