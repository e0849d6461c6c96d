import type { CandidateResult } from '../model/candidate-result.js'
import type { CheckResult } from '../model/check-result.js'
import type { ImageChange, LiveState } from '../model/live-state.js'
import type { ObjectRef } from '../model/object.js'
import type { Action, Mode, State } from '../model/outcome.js'
import type { Note, ObjectLocation, Problem } from '../model/problem.js'
import type { ManualRollback, RevisionSummary } from '../model/revision.js'

/** The cluster that a run talks to, and the namespace for objects that name none. */
export interface Target {
  server: string
  context: string
  namespace: string
}

/** How far a rollback has got. */
export interface RollbackProgress {
  restored: ObjectRef[]
  /** Since the rollback started. */
  seconds: number
}

/** What is known about an error, in addition to the problem itself. */
export interface ErrorContext {
  /** The state in which the error leaves the problem's object. */
  state?: State
  /**
   * The error says nothing about what this run changed, so it is no reason to roll back. For
   * example, the object was failing before the run, or the cluster could not be read.
   */
  unrelatedToChange?: boolean
}

type RunScopedEvent =
  | { type: 'started'; mode: Mode }
  | { type: 'connected'; note: Note; target: Target }
  /** A request failed and will be sent again. `repeated` means that another request has reported the same error. */
  | { type: 'retry'; note: Note; repeated?: boolean }
  /** Without a number, the cluster matches no recorded revision. */
  | { type: 'revision'; revision?: number }
  /** `mode: delete` has deleted the release record. */
  | { type: 'release-deleted'; note: Note }
  /** The run is `mode: rollback` or its plan, and has chosen its revision. */
  | { type: 'manual-rollback'; note: Note; revisions: ManualRollback }
  /** The result of `mode: history`, newest first. */
  | { type: 'history'; revisions: RevisionSummary[] }
  | { type: 'url'; note: Note; url: string }
  /** What a run that did not complete leaves running. */
  | { type: 'live'; state: LiveState }
  /** One of the user's checks has ended, in one step. */
  | { type: 'check'; note: Note; check: CheckResult }

type ObjectEvent =
  /** The object is part of this run. Nothing has been done with it yet. */
  | ({ type: 'resolved' } & ObjectLocation)
  /** In `mode: plan`, what a deploy would do. `rolls` means that it would replace the pods. */
  | {
      type: 'planned'
      note: Note & ObjectLocation
      action: Action
      diff?: string
      rolls?: boolean
      images?: ImageChange[]
    }
  /** The object was written, or needed no write. Its rollout starts here. */
  | ({ type: 'applied'; action: Action; images?: ImageChange[] } & ObjectLocation)
  /** A write failed in a way that may have changed the object. This counts as a warning. */
  | { type: 'apply-incomplete'; note: Note & ObjectLocation; action: Action }
  /** `quiet` means that the state is obvious from other events, so the log need not show it. */
  | { type: 'state'; note: Note & ObjectLocation; state: State; quiet?: boolean }
  | ({ type: 'restored' } & ObjectLocation)
  | ({ type: 'pruned'; action?: 'Deleted' } & ObjectLocation)
  /** A hook's delete policy has removed it. It keeps its action and its state. */
  | { type: 'hook-deleted'; note: Note & ObjectLocation }
  /** Adds to what a failed run leaves behind. Objects that it changed and did not restore need no event. */
  | { type: 'left-in-place'; object: ObjectRef; remark: string }

type RollbackEvent = RollbackProgress &
  (
    | { type: 'rollback-progress' }
    /**
     * With `revision`, it went back to that revision instead of to the state before the run. With
     * `leavesChanges`, it only removed candidates, and what the run changed before them stays.
     */
    | { type: 'rollback-succeeded'; note: Note; revision?: number; leavesChanges?: boolean }
    /** This counts as an error. */
    | { type: 'rollback-failed'; note: Problem }
    /** Nothing was restored, because someone else made a newer change. This counts as a warning. */
    | { type: 'rollback-skipped'; note: Note }
  )

/** How much of a Deployment's traffic its candidate gets. */
export interface TrafficShare {
  /** The stable Deployment. */
  object: ObjectRef
  /** It differs from the requested share if it comes from pod counts. */
  percent: number
  pods: number
  stablePods: number
}

type CandidateEvent =
  /** The traffic of a step is in place, and its hold starts. The first step is number 1. */
  | {
      type: 'traffic-shifted'
      note: Note
      step: number
      stepCount: number
      requested: number
      shares: TrafficShare[]
    }
  /** The candidates have passed, and the stable Deployments are about to be updated. */
  | { type: 'promotion-started' }
  | { type: 'candidate-removed'; object: ObjectRef }
  /** The note says what is live now and what to do next, if the run ends in this state. */
  | { type: 'candidate'; candidate: CandidateResult; note: Note }

type DiagnosticEvent =
  | ({ type: 'error'; note: Problem } & ErrorContext)
  | { type: 'warning'; note: Note; state?: State }
  | { type: 'notice'; note: Note }

/** These appear only in the log. The result ignores them, so adding or removing one changes no output. */
type LogOnlyEvent =
  | { type: 'section' | 'info' | 'debug'; note: Note }
  /** The message is one line that `source`, such as a command, has printed. */
  | { type: 'output'; source: string; note: Note }

/** Something that happened during a run. The result and the log are both derived from these. */
export type RunEvent =
  RunScopedEvent | ObjectEvent | RollbackEvent | CandidateEvent | DiagnosticEvent | LogOnlyEvent

export type TimedEvent = RunEvent & {
  /** ISO 8601. */
  time: string
  /** Seconds since the run started, on the monotonic clock. */
  elapsed: number
}
