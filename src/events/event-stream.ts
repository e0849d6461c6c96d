import type { Clock } from '../model/clock.js'
import { Redactor } from '../redact/redactor.js'
import type { RunEvent, TimedEvent } from './event.js'
import { addEvent, emptyResult } from './fold.js'
import { Reporter } from './reporter.js'
import type { RunResult } from './result.js'

/** Records the events of one run, keeps its result up to date, and notifies subscribers. */
export class EventStream {
  readonly reporter = new Reporter(new Redactor(), (event) => this.#append(event))
  /** The result so far, for the engine's decisions. It is not redacted, so never print it. */
  readonly result: RunResult = emptyResult()
  readonly #clock: Clock
  readonly #start: number
  readonly #events: TimedEvent[] = []
  readonly #subscribers: ((event: TimedEvent) => void)[] = []

  constructor(clock: Clock) {
    this.#clock = clock
    this.#start = clock.now()
  }

  /** All events so far. They are redacted again, because a secret can be registered after an event. */
  get events(): TimedEvent[] {
    return this.#events.map((event) => this.#redact(event))
  }

  /** Seconds since the run started. */
  get elapsed(): number {
    return Math.round(this.#clock.now() - this.#start) / 1000
  }

  /** Calls `subscriber` with each later event, redacted. */
  subscribe(subscriber: (event: TimedEvent) => void): void {
    this.#subscribers.push(subscriber)
  }

  #append(untimed: RunEvent): void {
    const event = { time: this.#clock.date().toISOString(), elapsed: this.elapsed, ...untimed }
    this.#events.push(event)
    addEvent(this.result, event)
    const redacted = this.#redact(event)
    for (const subscriber of this.#subscribers) subscriber(redacted)
  }

  #redact(event: TimedEvent): TimedEvent {
    const { redactor } = this.reporter
    const copy = { ...event }
    if ('object' in copy) redactor.addPublicName(copy.object)
    if ('note' in copy) copy.note = redactor.redactNote(copy.note)
    if (copy.type === 'planned') copy.diff &&= redactor.redactText(copy.diff)
    if ('images' in copy) {
      copy.images = copy.images?.map(({ from, to }) => ({
        from: from && redactor.redactText(from),
        to: redactor.redactText(to),
      }))
    }
    if (copy.type === 'live') {
      const workloads = copy.state.workloads.map((workload) => ({
        ...workload,
        images: workload.images.map((image) => redactor.redactText(image)),
      }))
      copy.state = { ...copy.state, workloads }
    }
    if (copy.type === 'check') {
      copy.check = { ...copy.check, name: redactor.redactText(copy.check.name) }
    }
    if (copy.type === 'output') {
      copy.source = redactor.redactText(copy.source)
      copy.note = { ...copy.note, message: redactor.redactOutput(copy.note.message) }
    }
    if (copy.type === 'history') {
      copy.revisions = copy.revisions.map((revision) => ({
        ...revision,
        images: revision.images?.map((image) => redactor.redactText(image)),
      }))
    }
    if (copy.type === 'connected') {
      copy.target = { ...copy.target, server: redactor.redactText(copy.target.server) }
    }
    return copy
  }
}
