// Each millisecond of work is paid for with this many milliseconds of elapsed time.
const ELAPSED_MS_PER_WORK_MS = 10
// This much work may be done before it is paid for. The first passes are slow because their code is
// not compiled yet, and a long pause after each would delay a deploy that is already done.
const BURST_MS = 100

/** Limits a loop to a tenth of the time in the long run, however many events ask it to run. */
export class CpuBudget {
  #paidUntil = -Infinity

  /** Records a period of work, and returns how many milliseconds to pause after it. */
  spend(startedAt: number, endedAt: number): number {
    const workMs = endedAt - startedAt
    this.#paidUntil = Math.max(this.#paidUntil, startedAt) + workMs * ELAPSED_MS_PER_WORK_MS
    return Math.max(0, this.#paidUntil - endedAt - BURST_MS * ELAPSED_MS_PER_WORK_MS)
  }
}
