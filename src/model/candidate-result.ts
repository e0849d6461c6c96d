import type { CheckResult } from './check-result.js'
import type { ObjectRef } from './object.js'
import type { Strategy } from './outcome.js'

/** What became of the candidates of a canary or blue-green deploy. */
export interface CandidateResult {
  id: string
  strategy: Exclude<Strategy, 'rolling'>
  /** `Running` at the end of a run means that it could not withdraw them. `Kept` is out of traffic. */
  state: 'Running' | 'Paused' | 'Promoted' | 'Withdrawn' | 'Kept'
}

/** One step of a canary or blue-green deploy. */
export interface StepResult {
  kind: 'before-traffic' | 'traffic' | 'promotion'
  /** The share of the traffic that was asked for, in percent. */
  requested?: number
  /** The share that each Deployment's candidate really had. */
  shares: { object: ObjectRef; percent: number }[]
  /** In seconds since the run started. There is no end while the step lasts. */
  start: number
  end?: number
  result: 'Passed' | 'Stopped'
  checks: Pick<CheckResult, 'name' | 'result'>[]
}
