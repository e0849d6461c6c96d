import type { ObjectRef } from '../model/object.js'
import type { Action, Mode, RollbackResult, State } from '../model/outcome.js'
import type { Note } from '../model/problem.js'

/** `debug` is kept in the log file, and printed only on request. */
export type Level = 'debug' | 'info' | 'notice' | 'warning' | 'error'

export interface Target {
  server: string
  context: string
  namespace: string
}

/** What an entry establishes, beyond its words. The report is derived from these. */
export type Fact =
  /** A part of the run begins, such as "Applying". It lasts until the next one. */
  | { type: 'section' }
  | { type: 'start'; mode: Mode }
  | { type: 'target'; target: Target }
  /** The entry's object was written, or found not to need it; in a plan, would be. */
  | { type: 'action'; action: Action; diff?: string; rolls?: boolean }
  /** The entry's object is now in this state, which the entry's message explains. */
  | { type: 'state'; state: State }
  | { type: 'retry' }
  /** A rollback has come to this. `Failed` is recorded as it begins, in case it never ends. */
  | { type: 'rollback'; result: RollbackResult; restored: ObjectRef[]; seconds: number }
  /** Without a number, no revision is live any more. */
  | { type: 'revision'; revision?: number }
  | { type: 'url'; url: string }

/** One line of the run's log. */
export interface LogEntry extends Note {
  level: Level
  /** ISO 8601. */
  time: string
  /** Seconds since the run began, on the monotonic clock. */
  elapsed: number
  fact?: Fact
}
