import type { CheckResult } from '../../model/check-result.js'
import type { Check } from '../core/check.js'
import type { Sample } from '../core/sample.js'

const REQUIRED_PASSES: Record<Check['kind'], number> = { http: 3, prometheus: 3, run: 1 }
const MAX_CHART_POINTS = 60

/** The samples of one check in one step, and what they add up to. It is given the time, and does no I/O. */
export class Tally<Checked extends Check = Check> {
  readonly check: Checked
  readonly counts = { pass: 0, fail: 0, unknown: 0 }
  latest?: Sample
  /** When the first of the current run of unknown samples started. */
  #unknownSince?: number
  #value?: number
  readonly #points: { at: number; value: number }[] = []

  constructor(check: Checked) {
    this.check = check
  }

  add(sample: Sample, startedAt: number): void {
    const { outcome, value } = sample
    this.counts[outcome]++
    this.latest = sample
    this.#unknownSince = outcome === 'unknown' ? (this.#unknownSince ?? startedAt) : undefined
    // JSON has no infinity.
    this.#value = Number.isFinite(value) ? value : undefined
    if (this.#value !== undefined) this.#points.push({ at: startedAt, value: this.#value })
  }

  get hasFailed(): boolean {
    return this.counts.fail >= this.check.failures
  }

  /** A later sample can still change this. */
  get isPassing(): boolean {
    const hasEnough = this.counts.pass >= REQUIRED_PASSES[this.check.kind]
    return hasEnough && this.latest?.outcome === 'pass'
  }

  /** Whether no more samples are taken in this step. A command that has passed does not run again. */
  get isFinal(): boolean {
    return this.hasFailed || (this.check.kind === 'run' && this.isPassing)
  }

  /** How long the samples have been unknown, in milliseconds. Undefined if the latest one is not. */
  unknownFor(now: number): number | undefined {
    return this.#unknownSince === undefined ? undefined : now - this.#unknownSince
  }

  toResult(result: CheckResult['result'], step?: string): CheckResult {
    const { name, kind } = this.check
    const { pass: passed, fail: failed, unknown } = this.counts
    const chart = kind === 'prometheus' ? this.#toChart() : undefined
    return { name, kind, step, result, passed, failed, unknown, value: this.#value, chart }
  }

  /** Keeps evenly spaced points, including the last one. */
  #toChart(): CheckResult['chart'] {
    const [first, last] = [this.#points[0], this.#points.at(-1)]
    if (!first || !last || first === last) return undefined
    const stride = Math.ceil(this.#points.length / MAX_CHART_POINTS)
    const kept = this.#points.filter((_, index, { length }) => (length - 1 - index) % stride === 0)
    return {
      values: kept.map(({ value }) => value),
      seconds: Math.round(last.at - first.at) / 1000,
    }
  }
}
