/** One revision of a release, as `mode: history` lists it. */
export interface RevisionSummary {
  revision: number
  /** ISO 8601. */
  time: string
  commit?: string
  /** Undefined if the revision's objects cannot be read. */
  images?: string[]
  /** The cluster matches this revision. */
  live: boolean
  /** Someone rolled back from it, so a rollback returns to it only if asked to by number. */
  abandoned: boolean
}

/** The revisions of a rollback that someone asked for, or of its plan. */
export interface ManualRollback {
  /** Undefined if the cluster matched no revision, because a deploy had not completed. */
  from?: number
  to: number
}
