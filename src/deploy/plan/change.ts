import type { HealthRules } from '../../health/custom/assess.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import type { Action } from '../../model/outcome.js'
import type { Note } from '../../model/problem.js'
import type { ResolvedObject } from '../members.js'

/** A member, and what the cluster held of it before this run's first write. */
export interface Found extends ResolvedObject {
  before?: LiveObject
  rules: HealthRules
  /** An autoscaler has it as its target. Unknown where autoscalers may not be listed. */
  autoscaled?: boolean
}

/** A member, and what is to be sent for it. */
export interface Intent extends Found {
  desired: KubeObject
}

/** What applying a member will do. */
export interface Change extends Intent {
  action: Action
  /** It needs a write, if only for its bookkeeping. */
  write: boolean
  /** As the server would store it. */
  preview?: KubeObject
  /** It cannot be judged before these members have been applied. */
  awaits?: ResolvedObject[]
  /** Fields that it takes from others, to be told when it does. */
  takeovers: Note[]
}
