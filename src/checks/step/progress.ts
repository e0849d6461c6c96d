import type { Reporter } from '../../events/reporter.js'
import type { CheckResult } from '../../model/check-result.js'
import type { Clock } from '../../model/clock.js'
import { formatDuration } from '../../model/duration.js'
import { formatList, pluralize } from '../../model/text.js'
import { type Check, positionOfKey } from '../core/check.js'
import { describeSample } from './failure.js'
import { Tally } from './tally.js'

export interface CheckProgressOptions {
  clock: Clock
  reporter: Reporter
  /** The title of the step, if the strategy has several. */
  step?: string
}

const STILL_WAITING_INTERVAL_MS = 30_000

/** Logs what one step's checks are doing, and emits their results. */
export class CheckProgress {
  readonly #options: CheckProgressOptions
  readonly #reportedUnknown = new Set<Check>()
  #reportWaitingAt: number

  constructor(options: CheckProgressOptions) {
    this.#options = options
    this.#reportWaitingAt = options.clock.now() + STILL_WAITING_INTERVAL_MS
  }

  start(checkCount: number, holdMs: number): void {
    const { reporter, step } = this.#options
    const checks = pluralize(checkCount, 'check')
    const hold = `Holding for ${formatDuration(holdMs)}`
    const title = holdMs === 0 ? `Running ${checks}` : checkCount ? `${hold}, with ${checks}` : hold
    // A strategy with several steps has started a section for this one.
    if (step === undefined) reporter.section(title)
    else reporter.info(title)
  }

  reportSkipped(check: Check, reason: string): void {
    const message = `check "${check.name}" is skipped, because ${reason}`
    this.#options.reporter.emit({
      // Another step of the strategy runs the check, so this is no cause for an annotation.
      type: this.#options.step === undefined ? 'notice' : 'info',
      note: { position: positionOfKey(check), message },
    })
    this.#reportResult(new Tally(check), 'Skipped')
  }

  /** Shows each failing sample but the last, which becomes the error, and the first of each run of unknown ones. */
  reportSample({ check, latest, counts, hasFailed }: Tally): void {
    if (!latest) return
    const { outcome } = latest
    const label = { pass: 'passed', fail: `failed (${counts.fail} of ${check.failures})` }
    const message = `${check.name}: ${outcome === 'unknown' ? 'unknown' : label[outcome]}: ${describeSample(check, latest)}`
    const isWorthShowing =
      outcome === 'unknown' ? !this.#reportedUnknown.has(check) : outcome === 'fail'
    if (outcome === 'unknown') this.#reportedUnknown.add(check)
    else this.#reportedUnknown.delete(check)
    this.#options.reporter.emit({
      type: isWorthShowing && !hasFailed ? 'info' : 'debug',
      note: { message },
    })
  }

  reportWaiting(tallies: readonly Tally[], holdEndsAt: number): void {
    const { clock, reporter } = this.#options
    const now = clock.now()
    if (now < this.#reportWaitingAt) return
    this.#reportWaitingAt = now + STILL_WAITING_INTERVAL_MS
    const waiting = [
      ...(now < holdEndsAt ? [`the hold (${formatDuration(holdEndsAt - now)} left)`] : []),
      ...tallies
        .filter(({ isPassing }) => !isPassing)
        .map(({ check, latest }) => `${check.name} (${latest?.summary ?? 'running'})`),
    ]
    if (waiting.length > 0) reporter.info(`Still waiting for ${formatList(waiting)}`)
  }

  /** A check that is passing when the step ends for another reason has not passed: it was not held. */
  reportResults(tallies: readonly Tally[], hasPassed: boolean, inconclusive: Tally[]): void {
    for (const tally of tallies) {
      if (tally.hasFailed) this.#reportResult(tally, 'Failed')
      else if (inconclusive.includes(tally)) this.#reportResult(tally, 'Inconclusive')
      else this.#reportResult(tally, hasPassed || tally.isFinal ? 'Passed' : 'Unfinished')
    }
  }

  #reportResult(tally: Tally, result: CheckResult['result']): void {
    const { reporter, step } = this.#options
    const check = tally.toResult(result, step)
    const counts = (['passed', 'failed', 'unknown'] as const)
      .filter((key) => check[key] > 0)
      .map((key) => `${check[key]} ${key}`)
    const samples = counts.length > 0 ? ` (samples: ${counts.join(', ')})` : ''
    const message = `${check.name}: ${result.toLowerCase()}${samples}`
    reporter.emit({ type: 'check', note: { message }, check })
  }
}
