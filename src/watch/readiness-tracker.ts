import type { Health } from '../health/core/health.js'
import { dig, digNumber } from '../model/json.js'
import { type Pod, type PodSpec, podSpecPath } from '../model/kinds.js'
import type { Directives } from '../model/manifest.js'
import type { Look } from './look.js'
import { type AppliedObject, isAfterChange, wasChanged } from './applied-object.js'
import { Uptime } from './uptime.js'
import type { Limits, Verdict } from './verdict.js'

type Standing = Pick<Verdict, 'state' | 'message' | 'since'>

// The pods' own time starts when we see them ready, which can be after we see the workload ready.
const WATCH_LAG = 1000

/** Decides whether an object needs no more waiting for: by its status, `settle` and `required`. */
export class Readiness {
  readonly #applied: AppliedObject
  readonly #uptime: Uptime
  /** How long the template's pods must stay up. */
  readonly #hold: number
  #firstClaimedAt?: number
  #claimedSince?: number

  constructor(applied: AppliedObject, { settle, localTime }: Limits) {
    const { live, manifest } = applied
    const path = podSpecPath(live)
    const template = path && (dig(manifest.object, ...path) as PodSpec)
    const isNew = ({ metadata }: Pod): boolean =>
      wasChanged(applied) && isAfterChange(applied, metadata.creationTimestamp)
    this.#applied = applied
    this.#uptime = new Uptime({
      settle,
      template,
      minReady: (digNumber(live, 'spec', 'minReadySeconds') ?? 0) * 1000,
      earlierTime: (pod, timestamp) => (isNew(pod) ? undefined : localTime(timestamp)),
    })
    this.#hold = template ? this.#uptime.holdFor({ spec: template }) : 0
  }

  /** When the first wait for the pods to settle ends, which a deadline must not cut short. */
  get firstSettlesAt(): number {
    return this.#hold > 0 ? (this.#firstClaimedAt ?? -Infinity) + this.#hold + WATCH_LAG : -Infinity
  }

  isUp(pod: Pod, now: number): boolean {
    return this.#uptime.availableAt(pod) <= now
  }

  observe(health: Health, look: Look, now: number): Standing {
    const { state, message, desiredPods: wanted, pods = [], findings = [] } = health
    // An operator's pods are known only by their findings.
    const crashed = findings.filter(({ crash }) => crash).map(({ subject }) => subject)
    this.#uptime.observe([...new Set([...pods, ...crashed])], now)
    if (state === 'Progressing') {
      this.#claimedSince = undefined
      return this.#enough(health, now) ?? { state, message, since: -Infinity }
    }
    this.#firstClaimedAt ??= now
    const claimedSince = (this.#claimedSince ??= now)
    if (!wanted) return { state, message, since: -Infinity }

    const settling = {
      state: 'Progressing',
      message: `${message}, checking that they stay up`,
    } as const
    if (this.#hold > 0 && look.seesPods && pods.length < wanted && look.listedAt < claimedSince) {
      // The pods' watch is behind the workload's. A new list shows them all.
      return { ...settling, since: look.complete ? claimedSince : -Infinity }
    }
    const unseen = !look.seesPods && this.#hold > 0 && wasChanged(this.#applied)
    const times = pods.map((pod) => this.#uptime.settlesAt(pod))
    const since = Math.max(...times, unseen ? claimedSince + this.#hold : -Infinity)
    return since <= now
      ? { state, message, since }
      : (this.#enough(health, now) ?? { ...settling, since: -Infinity })
  }

  #enough({ message, desiredPods: wanted, pods = [] }: Health, now: number): Standing | undefined {
    const { required } = this.#applied.manifest.directives
    if (!required || !wanted) return undefined
    const needed = requiredOf(required, wanted)
    const times = pods.map((pod) => this.#uptime.availableAt(pod)).filter((time) => time <= now)
    if (times.length < needed) return undefined
    return { state: 'Ready', message: `${message}; ${needed} required`, since: Math.max(...times) }
  }
}

function requiredOf(required: NonNullable<Directives['required']>, wanted: number): number {
  const asked =
    'percent' in required ? Math.ceil((required.percent * wanted) / 100) : required.replicas
  return Math.max(1, Math.min(asked, wanted))
}
