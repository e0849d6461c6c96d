import { type Api, toObjectRef } from '../cluster/api.js'
import type { Finding } from '../health/core/health.js'
import { EXISTS, eventTime } from '../health/core/status.js'
import { withTimeLimit } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import type { KubeEvent } from '../model/kinds.js'
import type { ObjectId } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import type { Reporter } from '../events/reporter.js'
import { endOf, mergeEvents } from './evidence.js'
import { explain, merge, noteOf } from './explain.js'
import type { Sight } from './sight.js'
import { type AppliedObject, isAfterChange, wasChanged } from './applied-object.js'
import type { Verdict } from './verdict.js'
import { type Testimony, Witness } from './witness.js'

export interface NarratorOptions {
  api: Api
  clock: Clock
  reporter: Reporter
  podLogs: boolean
  /** What becomes of a rollout that timed out, for its error to say. */
  afterTimeout?: string
}

const EVIDENCE_TIME = 5000
const MOST_WARNINGS_EACH = 5

/** Tells the log how each rollout is going, and in the end why it failed. */
export class Narrator {
  readonly #options: NarratorOptions
  readonly #start: number
  readonly #witness: Witness
  readonly #said = new Map<ObjectId, string>()
  readonly #warned = new Map<ObjectId, Set<string>>()
  readonly #earlier = new Map<ObjectId, Testimony>()

  constructor(options: NarratorOptions) {
    this.#options = options
    this.#start = options.clock.now()
    this.#witness = new Witness(options)
  }

  progress(applied: AppliedObject, { state, message }: Pick<Verdict, 'state' | 'message'>): void {
    if (this.#said.get(applied.id) === state + message) return
    this.#said.set(applied.id, state + message)
    // The line about its write has said as much.
    const implied = message === EXISTS.message
    const note = { object: toObjectRef(applied.ref), message }
    this.#options.reporter.emit({ type: 'state', note, state, implied })
  }

  /** Forgets what was reported about an object, because it is starting another rollout. */
  reset(id: ObjectId): void {
    for (const map of [this.#said, this.#warned, this.#earlier]) map.delete(id)
  }

  /** Warns once of each kind of trouble that has not failed the object. */
  warnings(applied: AppliedObject, verdict: Verdict): Promise<void>[] {
    const warned = this.#warned.get(applied.id) ?? new Set()
    this.#warned.set(applied.id, warned)
    const trouble = merge(verdict.findings.filter(({ severity }) => severity !== 'waiting'))
    return trouble.flatMap((merged) => {
      if (warned.has(merged.finding.message) || warned.size >= MOST_WARNINGS_EACH) return []
      warned.add(merged.finding.message)
      const note = noteOf(applied, merged, verdict)
      return this.briefly(async (api) => {
        const { finding } = merged
        const safe = await this.#witness.prepare(api, finding)
        this.#options.reporter.warning(safe ? note : { ...note, detail: undefined })
        // By the time a Job has failed, its pods may have been deleted.
        if (safe && applied.live.kind === 'Job' && endOf(finding, false).exitCode) {
          this.#earlier.set(applied.id, await this.#witness.testimony(api, finding))
        }
      })
    })
  }

  /** Gathers the evidence, and logs the object's one error. */
  async failure(
    applied: AppliedObject,
    verdict: Verdict,
    problem: Problem,
    sight: Sight,
    unrelatedToChange: boolean,
  ): Promise<Problem> {
    const { reporter, afterTimeout } = this.#options
    const [cause] = verdict.findings
    const evidence = await this.briefly(async (api) => {
      const [learnt] = await Promise.all([
        Promise.all(
          merge(verdict.findings).map(({ finding }) => this.#witness.prepare(api, finding)),
        ),
        sight.eventsListed(api.signal),
      ])
      if (!learnt.every(Boolean)) return undefined
      const events = mergeEvents(this.#eventsOf(applied, sight, cause))
      const latest = cause?.container ? await this.#witness.testimony(api, cause) : { logs: [] }
      const earlier = latest.logs.length === 0 ? this.#earlier.get(applied.id) : undefined
      return { ...earlier, ...latest, events, logs: earlier?.logs ?? latest.logs }
    })
    const withheld = {
      detail: "Its pod's words are withheld, as its Secrets could not be read to redact them.",
    }
    const told = { ...explain(applied, verdict, problem), ...(evidence ? { evidence } : withheld) }
    if (verdict.state === 'TimedOut') {
      told.next = [told.next, afterTimeout].filter(Boolean).join(' ') || undefined
    }
    reporter.error(told, { state: verdict.state, unrelatedToChange })
    return told
  }

  /** For requests that only add to a verdict, and so must not hold it up. */
  briefly<T>(work: (api: Api) => Promise<T>): Promise<T> {
    const { api, clock } = this.#options
    const expired = (): Error => new Error('no answer in time')
    return withTimeLimit(
      { clock, milliseconds: EVIDENCE_TIME, parent: api.signal, expired },
      (signal) => work(api.withSignal(signal)),
    )
  }

  #eventsOf(applied: AppliedObject, sight: Sight, cause?: Finding): KubeEvent[] {
    const { client } = this.#options.api
    const isRecent = (timestamp: string): boolean =>
      wasChanged(applied)
        ? isAfterChange(applied, timestamp)
        : client.localTime(timestamp) >= this.#start - 2000
    const { around, live } = sight.look()
    const subjects = [live, ...(cause?.via ?? []), ...(cause ? [cause.subject] : [])]
    const events = new Set(subjects.flatMap((subject) => around.eventsOf(subject)))
    return [...events].filter((event) => event.type === 'Warning' && isRecent(eventTime(event)))
  }
}
