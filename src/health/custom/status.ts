/** What one look at a custom resource shows, with no regard to time or to what it owns. */
export interface CustomResourceStatus {
  state: 'Ready' | 'Progressing' | 'Suspended' | 'Unverified' | 'Failed'
  /** One line, in the operator's own words where it gave any. */
  message: string
  /** For Failed: the API or the user's rule declares it terminal; otherwise it is only suggested. */
  terminal?: boolean
  /** The user's rule that cannot be evaluated on this object. */
  brokenRule?: 'ready-when' | 'failed-when'
  /** The status shows that it has seen this generation. */
  current: boolean
  /** Counters that rise as it advances, always in the same order. */
  progress: number[]
}

/** The part of a reading that a rule decides. */
export type Verdict = Pick<CustomResourceStatus, 'state' | 'message' | 'terminal' | 'brokenRule'>
