import * as core from '@actions/core'
import type { Clock } from '../model/clock.js'
import type { Host } from '../model/host.js'
import type { Note } from '../model/problem.js'
import type { LogEntry } from '../report/entry.js'
import type { Reporter } from '../events/reporter.js'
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
  readonly #reporter: Reporter
  readonly #host: Host
  readonly #clock: Clock
  readonly #console = new StepConsole({ shorten: this.shorten })
  readonly #troubles = new Map<string, LogEntry>()
  #ended?: { entries: LogEntry[]; duration: number }
  #files?: ReportFiles

  constructor(reporter: Reporter, host: Host, clock: Clock) {
    this.#reporter = reporter
    this.#host = host
    this.#clock = clock
  }

  begin(): void {
    this.#reporter.redactor.onCredential(mask)
    this.#reporter.subscribe((entry) => {
      if (!this.#ended) this.#attempt('print the log', () => this.#console.entry(entry))
    })
    this.#setOutputs(() => ({ phase: 'InProgress', status: 'InProgress' }))
  }

  /** Fixes the result, which nothing that is logged later can change, and writes it. */
  publish(): Report {
    this.#ended ??= { entries: this.#reporter.entries, duration: this.#reporter.elapsed }
    const known = this.#troubles.size
    const entries = [...this.#ended.entries, ...this.#troubles.values()]
    const report = buildReport(entries, this.#ended.duration)
    this.#attempt('write the report and log files', () => {
      this.#files ??= reserveFiles(this.#host)
      writeFiles(this.#files, report, entries)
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
    const entry = this.#reporter.redactor.entry({
      time,
      elapsed: this.#reporter.elapsed,
      level: 'warning',
      ...note,
    })
    this.#troubles.set(note.message, entry)
    this.#attempt('print the log', () => this.#console.entry(entry))
  }

  finish(report: Report): void {
    this.#attempt('print the verdict', () =>
      this.#console.finish(report, annotationsOf(report, this.#host)),
    )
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
