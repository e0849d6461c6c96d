import type { Clock } from '../model/clock.js'
import type { Host } from '../model/host.js'
import type { Reporter } from '../events/reporter.js'

/** Where a deploy came from, to stamp on the objects that it changes. */
export interface Provenance {
  repository?: string
  commit?: string
  runUrl?: string
}

/** All that a run needs from the outside, besides its settings. */
export interface Runtime {
  host: Host
  reporter: Reporter
  clock: Clock
  /** In [0, 1), for jitter. */
  random: () => number
  /** Aborts when the run is interrupted. */
  signal: AbortSignal
  provenance: Provenance
}
