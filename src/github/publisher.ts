import * as core from '@actions/core'
import type { TimedEvent } from '../events/event.js'
import type { EventStream } from '../events/event-stream.js'
import { foldEvents } from '../events/fold.js'
import { Reporter } from '../events/reporter.js'
import type { RunResult } from '../events/result.js'
import type { Clock } from '../model/clock.js'
import type { Host } from '../model/host.js'
import type { Note } from '../model/problem.js'
import { toLogEntries } from '../report/log.js'
import { buildMinimalReport, buildReport, type Report } from '../report/report.js'
import { renderJobSummary } from '../report/markdown/summary.js'
import { buildAnnotations } from './annotations.js'
import { createReportFolder, writeReportFiles, writeSummary, type ReportFiles } from './files.js'
import { buildOutputs } from './outputs.js'
import { toRepositoryPath } from './paths.js'
import { maskCredential, StepLog } from './step-log.js'

interface Snapshot {
  result: RunResult
  duration: number
  /** Missing if they could not be redacted. */
  events?: TimedEvent[]
}

const BUILD_REPORT = 'build the full report'

/**
 * Writes a run's log, annotations, job summary, report files and outputs. A failure to write any of
 * them is only a warning.
 */
export class Publisher {
  readonly shortenPath = (file: string): string => toRepositoryPath(file, this.#host) ?? file
  readonly #stream: EventStream
  readonly #host: Host
  readonly #log = new StepLog({ shortenPath: this.shortenPath })
  /**
   * Reports the publisher's own warnings. They bypass the run's event stream, because they must still
   * be counted after the first `publish`, when the stream's new events are ignored.
   */
  readonly #ownReporter: Reporter
  readonly #ownEvents: TimedEvent[] = []
  /** The run as it was at the first `publish`. */
  #snapshot?: Snapshot
  #files?: ReportFiles

  constructor(stream: EventStream, host: Host, clock: Clock) {
    this.#stream = stream
    this.#host = host
    this.#ownReporter = new Reporter(stream.reporter.redactor, (untimed) => {
      const event = { time: clock.date().toISOString(), elapsed: stream.elapsed, ...untimed }
      this.#ownEvents.push(event)
      this.#printEvent(event)
    })
  }

  /** Starts printing events and masking credentials, and sets the phase to `InProgress`. */
  start(): void {
    this.#stream.reporter.redactor.onCredential(maskCredential)
    this.#stream.subscribe((event) => {
      if (!this.#snapshot) this.#printEvent(event)
    })
    this.#setOutputs(() => ({ phase: 'InProgress', status: 'InProgress' }))
  }

  /** Writes the result. Events that the engine emits after the first call cannot change it. */
  publish(): Report {
    const warningCount = this.#ownEvents.length
    const { result, duration, events: runEvents } = (this.#snapshot ??= this.#takeSnapshot())
    const events = [...(runEvents ?? []), ...this.#ownEvents]
    const report =
      (runEvents && this.#warnOnFailure(BUILD_REPORT, () => buildReport(events, duration))) ??
      buildMinimalReport(result, foldEvents(this.#ownEvents).warnings, duration)
    this.#warnOnFailure('write the report and log files', () => {
      this.#files ??= createReportFolder(this.#host)
      writeReportFiles(this.#files, report, events.flatMap(toLogEntries))
    })
    this.#warnOnFailure('write the job summary', () =>
      writeSummary(this.#host, renderJobSummary(report, this.shortenPath)),
    )
    this.#setOutputs(() => buildOutputs(report, this.#files, this.shortenPath))
    // If a write failed, publish again so that the other destinations include the new warning.
    return this.#ownEvents.length > warningCount ? this.publish() : report
  }

  /** Prints a warning, once for each message. The next `publish` includes it in the result. */
  warn(note: Note): void {
    this.#ownReporter.warnOnce(this.#ownReporter.redactor.redactNote(note), note.message)
  }

  /** Prints the annotations and the result. Call this last. */
  printResult(report: Report): void {
    this.#warnOnFailure('print the result', () =>
      this.#log.printResult(report, buildAnnotations(report, this.#host)),
    )
  }

  #takeSnapshot(): Snapshot {
    const { result, elapsed } = this.#stream
    return {
      // The lists are copied, because an engine that has not stopped yet may still add to them.
      result: { ...result, errors: [...result.errors], warnings: [...result.warnings] },
      duration: elapsed,
      events: this.#warnOnFailure(BUILD_REPORT, () => this.#stream.events),
    }
  }

  #printEvent(event: TimedEvent): void {
    this.#warnOnFailure('print the log', () => {
      for (const entry of toLogEntries(event)) this.#log.printEntry(entry)
    })
  }

  #setOutputs(getOutputs: () => Record<string, string>): void {
    this.#warnOnFailure('write the outputs', () => {
      for (const [name, value] of Object.entries(getOutputs())) core.setOutput(name, value)
    })
  }

  #warnOnFailure<T>(description: string, work: () => T): T | undefined {
    try {
      return work()
    } catch (error) {
      this.warn({ message: `could not ${description}`, detail: String(error) })
      return undefined
    }
  }
}
