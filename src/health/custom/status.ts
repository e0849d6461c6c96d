/** The assessment of a custom resource at one moment, without the objects that it owns. */
export interface CustomResourceStatus {
  state: 'Ready' | 'Progressing' | 'Suspended' | 'Unverified' | 'Failed'
  /** One line, which quotes the operator's message if there is one. */
  message: string
  /**
   * For `Failed`: true if the resource's API or the user's rule declares the failure final, and
   * false if the status only suggests a failure.
   */
  terminal?: boolean
  /** The user's rule that cannot be evaluated on this object. */
  brokenRule?: 'ready-when' | 'failed-when'
  /** The status shows that the operator has observed the current generation. */
  generationObserved: boolean
  /** Counters that increase as the rollout advances, always in the same order. */
  progress: number[]
}

/** The state according to a rule or a signal, before `observedGeneration` is taken into account. */
export type ReportedState = Pick<
  CustomResourceStatus,
  'state' | 'message' | 'terminal' | 'brokenRule'
>
