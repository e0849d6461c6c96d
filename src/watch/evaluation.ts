import type { Finding } from '../health/core/health.js'
import type { Pod } from '../model/kinds.js'
import type { State } from '../model/outcome.js'
import type { Problem } from '../model/problem.js'

export interface Limits {
  /** For an object that sets none of its own. */
  progressDeadline: number
  failureGrace: number
  settle: number | 'auto'
  timeout: number
  /** When `timeout` is up. */
  endsAt: number
  /** Where one of the cluster's timestamps falls on our clock. */
  localTime: (timestamp: string) => number
}

/** Where an object stands, as far as can be told at one moment. */
export interface Verdict {
  state: Exclude<State, 'Skipped'>
  message: string
  /** Worst first. */
  findings: Finding[]
  /** The new pods, to say what share of them a finding concerns. */
  pods: Pod[]
  /** Set when it is an error: it failed, timed out, or is out of sight. */
  problem?: Problem
  /** It rests on nothing having happened until then, which only a list begun later can confirm. */
  since: number
}
