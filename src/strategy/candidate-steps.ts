// The steps that only canary and blue-green deploys have.
import type { Candidate, CandidateSet } from '../plan/candidate.js'
import type { ResolvedObject } from '../plan/plan.js'

export type CandidateStep =
  | RecordCandidatesStep
  | CreateCandidatesStep
  | StartExpiryStep
  | PinServicesStep
  | ScaleCandidatesStep
  | ShiftTrafficStep
  | PauseStep
  | StartPromotionStep
  | RestoreTrafficStep
  | RemoveCandidatesStep

/** Stores the set in the release record, so that a later run can clean up after this one. */
export interface RecordCandidatesStep {
  type: 'record-candidates'
  set: CandidateSet
}

/** From here on, a canary that shares traffic by pod count removes itself if the runner dies. */
export interface StartExpiryStep {
  type: 'start-expiry'
  set: CandidateSet
}

/** Stores the deploy for `mode: promote`, and leaves the candidates running. */
export interface PauseStep {
  type: 'pause'
  set: CandidateSet
}

/** Creates the copies of config, or the candidates with no replicas and their Services for routes. */
export interface CreateCandidatesStep {
  type: 'create-candidates'
  set: CandidateSet
  objects: ResolvedObject[]
}

/** Narrows the candidates' Services to the stable pods, so that the candidates start without traffic. */
export interface PinServicesStep {
  type: 'pin-services'
  candidates: Candidate[]
}

/** Scales candidates, and waits until they are ready. It fails as soon as one of them fails. */
export interface ScaleCandidatesStep {
  type: 'scale-candidates'
  targets: CandidateSize[]
}

export interface CandidateSize {
  deployment: ResolvedObject
  replicas: number
  /** A readiness gate keeps its pods out of every Service. */
  isGated?: boolean
}

/** Sets route weights or switches Services, and reports the share that each candidate now has. */
export interface ShiftTrafficStep {
  type: 'shift-traffic'
  set: CandidateSet
  percent: number
  /** Starts at 1. */
  step: number
  stepCount: number
}

export interface StartPromotionStep {
  type: 'start-promotion'
  set: CandidateSet
}

/** Gives Services and routes their own values back. The candidates then serve beside the stable pods. */
export interface RestoreTrafficStep {
  type: 'restore-traffic'
  set: CandidateSet
}

/** Drains the candidates, and deletes everything that was created for them. */
export interface RemoveCandidatesStep {
  type: 'remove-candidates'
  set: CandidateSet
}
