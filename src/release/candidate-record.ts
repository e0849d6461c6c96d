// What the release record says about a canary or blue-green deploy. Each change is recorded before
// the writes that it announces, so a later run can clean up after one that was killed at any point.
import type { ObjectRef } from '../model/object.js'
import { formatList } from '../model/text.js'
import type { CandidateSet } from '../plan/candidate.js'
import type { CarriedInputs } from '../settings/carried-inputs.js'

/** The candidates that may be in the cluster. A release has at most one set of them. */
export interface RecordedCandidates {
  set: CandidateSet
  /** How far the deploy got. Until `promoting`, the stable Deployments and their config are untouched. */
  state: 'testing' | 'paused' | 'promoting'
  /** A run has started to take them out of traffic, so they can no longer be promoted. */
  withdrawn?: boolean
  time: string
  commit?: string
  /** The images of the stable Deployments, for messages. */
  stableImages: string[]
  /** Set by a deploy that pauses. Its parts are complete once the state is no longer `testing`. */
  pending?: PendingRevision
}

/** What `mode: promote` deploys, and how. The objects are stored in parts, like a revision's. */
export interface PendingRevision {
  id: string
  parts: number
  skippedInputs?: string[]
  /** The number of the revision that was live when the deploy paused. */
  follows?: number
  inputs: CarriedInputs
  /** The `http` and `prometheus` checks, written like the `checks` input. It may hold credentials. */
  checks?: string
  /** Only the names of the `run` checks, because a runner must never run a command from the cluster. */
  commandChecks: string[]
  /** What the deploy applied before it paused, such as earlier stages. An abort leaves these in place. */
  applied: ObjectRef[]
}

const STATES: Record<RecordedCandidates['state'], string> = {
  testing: 'unfinished',
  paused: 'paused',
  promoting: 'partly promoted',
}

export function isPromotable(
  candidates: RecordedCandidates,
): candidates is RecordedCandidates & { pending: PendingRevision } {
  const { pending, state, withdrawn } = candidates
  return pending !== undefined && state !== 'testing' && !withdrawn
}

/** For example, `canary 5d41402a of commit 9f2c1e0`. */
export function describeCandidates({
  set,
  commit,
}: Pick<RecordedCandidates, 'set' | 'commit'>): string {
  const noun = set.strategy === 'canary' ? 'canary' : 'blue-green candidate'
  return `${noun} ${set.id}${commit ? ` of commit ${commit.slice(0, 7)}` : ''}`
}

/** For example, `the paused canary 5d41402a of commit 9f2c1e0`. */
export function describeWithState(candidates: RecordedCandidates): string {
  const state = candidates.withdrawn ? 'stopped' : STATES[candidates.state]
  return `the ${state} ${describeCandidates(candidates)}`
}

/** For example, `ghcr.io/acme/web:7be21a (revision 12)`. */
export function describeStableVersion(record: {
  candidates?: RecordedCandidates
  live?: number
  unsettledBy?: string
}): string {
  const { candidates, live, unsettledBy } = record
  const images = formatList(candidates?.stableImages ?? []) || 'the stable version'
  return live === undefined || unsettledBy ? images : `${images} (revision ${live})`
}
