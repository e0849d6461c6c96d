import { isDeepStrictEqual } from 'node:util'
import type { Crash, Finding, Dependency } from '../health/core/health.js'
import type { Peers } from './peers.js'

export interface FaultOptions {
  failureGrace: number
  maxCrashes: number
  /** Where one of the cluster's timestamps falls on our clock. */
  localTime: (timestamp: string) => number
}

interface Crashes {
  /** The crashes that no longer count. */
  forgiven: number
  /** It has been seen up since a crash. */
  recovered?: boolean
  firstAt?: number
  restarts: number
  /** Its latest start was no later than this. */
  startedAt: number
}

// After this long without a crash, the kubelet resets its own back-off too.
const OLD_CRASH = 600_000

// A start is reported late, and a Service takes a moment to route to a pod that is ready.
const START_LAG = 2000

export function faultKey({ subject, container, reason, crash }: Finding): string {
  return [subject.metadata.uid, container, crash ? 'crash' : reason].join('/')
}

/** Remembers one object's findings from look to look, to tell the permanent from the passing. */
export class Faults {
  readonly #options: FaultOptions
  readonly #crashes = new Map<string, Crashes>()
  readonly #arrived: Dependency[] = []
  #lasting = new Map<string, { since: number; finding: Finding }>()

  constructor(options: FaultOptions) {
    this.#options = options
  }

  /** The findings that count now, with those that time has made permanent marked so. */
  weigh(
    findings: readonly Finding[],
    now: number,
    peers: Peers,
    isUp: (finding: Finding) => boolean,
  ): Finding[] {
    const earlier = this.#lasting
    this.#lasting = new Map()
    return findings.flatMap((seen) => {
      if (seen.crash) return this.#weighCrash(seen, seen.crash, now, peers, isUp(seen)) ?? []

      const known = earlier.get(faultKey(seen))
      const finding = this.#update(seen, known?.finding, peers)
      const goesOn = known?.finding.severity === finding.severity && !peers.making
      const since = goesOn ? known.since : now
      if (finding.reason) this.#lasting.set(faultKey(seen), { since, finding })
      const overdue = !peers.making && !seen.retrying && now - since >= this.#options.failureGrace
      return finding.severity === 'recoverable' && overdue
        ? { ...finding, severity: 'permanent' }
        : finding
    })
  }

  /** What was missing is there now, and the cluster is yet to notice. */
  pardon(need: Dependency): void {
    this.#arrived.push(need)
  }

  /** What the cluster says is about its last try, which may be minutes old. */
  #update(seen: Finding, known: Finding | undefined, peers: Peers): Finding {
    if (this.#arrived.some((need) => isDeepStrictEqual(need, seen.missing))) {
      return { ...seen, severity: 'transient' }
    }
    // ImagePullBackOff can replace the words of the error that it backs off from.
    if (seen.lacksDetail && known) return { ...known, subject: seen.subject }
    const untried =
      seen.severity === 'recoverable' &&
      seen.backingOff &&
      known?.severity !== 'recoverable' &&
      peers.reconfiguredAt(seen.subject) > -Infinity
    return untried ? { ...seen, severity: 'transient' } : seen
  }

  #weighCrash(
    finding: Finding,
    crash: Crash,
    now: number,
    peers: Peers,
    up: boolean,
  ): Finding | undefined {
    const { failureGrace, maxCrashes, localTime } = this.#options
    const { count, down, restarts, endedAt } = crash
    const crashedAt = endedAt ? Math.min(now, localTime(endedAt)) : now
    const history = this.#crashes.get(faultKey(finding)) ?? {
      forgiven: !down && now - crashedAt > OLD_CRASH ? count : 0,
      restarts,
      startedAt: down ? crashedAt : now,
    }
    this.#crashes.set(faultKey(finding), history)
    if (restarts > history.restarts) Object.assign(history, { restarts, startedAt: now })
    if (up) {
      // Only once, or a container that lasts a few seconds each time would never be a crash loop.
      if (!history.recovered) Object.assign(history, { forgiven: count, firstAt: undefined })
      history.recovered = true
      return undefined
    }

    const crashes = count - history.forgiven
    if (crashes <= 0) return undefined
    history.firstAt ??= now
    const helpedAt = Math.max(peers.lastReadyAt, peers.reconfiguredAt(finding.subject))
    const excused = peers.comingUp || history.startedAt < helpedAt + START_LAG
    const looping = down && crashes >= maxCrashes && now - history.firstAt >= failureGrace
    if (!looping || excused) return finding
    const detail = [finding.detail, crashes > 1 && `${crashes} times`].filter(Boolean).join(', ')
    return { ...finding, severity: 'permanent', detail }
  }
}
