/**
 * The time limits for watching rollouts. Throughout this folder, durations are in milliseconds, and
 * points in time are readings of the runner's monotonic clock, where -Infinity means "never happened".
 */
export interface WatchLimits {
  /** The deadline for an object whose manifest sets none. */
  progressDeadline: number
  /** How long a recoverable fault or a crash loop may last before it counts as permanent. */
  failureGrace: number
  /** How long new pods must stay ready. */
  settle: number | 'auto'
  /** The limit for the whole deploy. */
  timeout: number
  /** The time at which `timeout` expires. */
  endsAt: number
  /** Converts a timestamp from the cluster to a time on the runner's clock. */
  localTime: (timestamp: string) => number
}
