import * as core from '@actions/core'
import type { Clock } from '../model/clock.js'
import type { Host } from '../model/host.js'
import type { Note } from '../model/problem.js'
import type { TimedEvent } from '../events/event.js'
import type { EventStream } from '../events/event-stream.js'
import { toLogEntries } from '../report/log.js'
import { buildReport, type Report } from '../report/report.js'
import { summaryOf } from '../report/summary.js'
import { annotationsOf } from './annotations.js'
import { mask, StepConsole } from './console.js'
import { reserveFiles, writeFiles, writeSummary, type ReportFiles } from './files.js'
import { outputsOf } from './outputs.js'
import { repositoryPath } from './paths.js'

/** Takes the log to everywhere that the runner shows it. Its own trouble is only ever a warning. */
export class Publisher {
  readonly shorten = (file: string): string => repositoryPath(file, this.#host) ?? file
  readonly #stream: EventStream
  readonly #host: Host
  readonly #clock: Clock
  readonly #console = new StepConsole({ shorten: this.shorten })
  readonly #troubles = new Map<string, TimedEvent>()
  #ended?: { events: TimedEvent[]; duration: number }
  #files?: ReportFiles

  constructor(stream: EventStream, host: Host, clock: Clock) {
    this.#stream = stream
    this.#host = host
    this.#clock = clock
  }

  begin(): void {
    this.#stream.reporter.redactor.onCredential(mask)
    this.#stream.subscribe((event) => {
      if (!this.#ended) this.#print(event)
    })
    this.#setOutputs(() => ({ phase: 'InProgress', status: 'InProgress' }))
  }

  /** Fixes the result, which nothing that is logged later can change, and writes it. */
  publish(): Report {
    this.#ended ??= { events: this.#stream.events, duration: this.#stream.elapsed }
    const known = this.#troubles.size
    const events = [...this.#ended.events, ...this.#troubles.values()]
    const report = buildReport(events, this.#ended.duration)
    this.#attempt('write the report and log files', () => {
      this.#files ??= reserveFiles(this.#host)
      writeFiles(this.#files, report, events.flatMap(toLogEntries))
    })
    this.#attempt('write the job summary', () =>
      writeSummary(this.#host, summaryOf(report, this.shorten)),
    )
    this.#setOutputs(() => outputsOf(report, this.#files, this.shorten))
    // What could be written must count the warning about what could not.
    return this.#troubles.size > known ? this.publish() : report
  }

  /** Counts from the next `publish` on. */
  warn(note: Note): void {
    if (this.#troubles.has(note.message)) return
    const time = this.#clock.date().toISOString()
    const { elapsed, reporter } = this.#stream
    const event = { type: 'warning', time, elapsed, note: reporter.redactor.note(note) } as const
    this.#troubles.set(note.message, event)
    this.#print(event)
  }

  finish(report: Report): void {
    this.#attempt('print the verdict', () =>
      this.#console.finish(report, annotationsOf(report, this.#host)),
    )
  }

  #print(event: TimedEvent): void {
    this.#attempt('print the log', () => {
      for (const entry of toLogEntries(event)) this.#console.entry(entry)
    })
  }

  #setOutputs(outputs: () => Record<string, string>): void {
    this.#attempt('write the outputs', () => {
      for (const [name, value] of Object.entries(outputs())) core.setOutput(name, value)
    })
  }

  #attempt(task: string, work: () => void): void {
    try {
      work()
    } catch (error) {
      this.warn({ message: `could not ${task}`, detail: String(error) })
    }
  }
}
