import type { Reporter } from '../events/reporter.js'
import type { RunResult } from '../events/result.js'
import type { Clock } from '../model/clock.js'
import type { Host } from '../model/host.js'
import type { Provenance } from '../model/provenance.js'
import type { Random } from '../model/random.js'

/** What a front end gives the engine, in addition to the settings. */
export interface Runtime {
  host: Host
  clock: Clock
  random: Random
  /** Aborts when the run is cancelled. */
  signal: AbortSignal
  provenance: Provenance
  reporter: Reporter
  /** The result so far. Each event that `reporter` emits updates it. */
  result: RunResult
}
