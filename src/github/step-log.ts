import * as core from '@actions/core'
import type { LogEntry } from '../report/log.js'
import type { Report } from '../report/report.js'
import { formatOtherErrors, formatResult } from '../report/text/closing-result.js'
import { LiveLog } from '../report/text/live-log.js'
import type { TextStyle } from '../report/text/lines.js'
import type { Annotation } from './annotations.js'

/** Prints the workflow step's log: a collapsed group for each section, then the result outside any group. */
export class StepLog {
  readonly #style: TextStyle
  readonly #liveLog: LiveLog
  #inGroup = false

  constructor(style: TextStyle) {
    this.#style = style
    this.#liveLog = new LiveLog(style)
  }

  printEntry(entry: LogEntry): void {
    const text = this.#liveLog.format(entry, entry.level !== 'debug' || core.isDebug()).join('\n')
    if (!text) return
    if (entry.fact?.type === 'section') this.#switchGroup(text)
    else if (entry.level === 'debug') core.debug(text)
    else core.info(text)
  }

  /** Annotations are printed only at the end, so that the most severe ones get the runner's few slots. */
  printResult(report: Report, annotations: Annotation[]): void {
    const otherErrors = formatOtherErrors(report, this.#style)
    if (otherErrors.length > 0) {
      this.#switchGroup('More errors')
      core.info(otherErrors.join('\n'))
    }
    // The runner also echoes annotations into the log. Collapse them, because the result repeats them.
    if (annotations.length > 0) this.#switchGroup('Annotations')
    for (const { level, message, properties } of annotations) core[level](message, properties)
    this.#switchGroup(undefined)
    core.info(['', ...formatResult(report, this.#style)].join('\n'))
  }

  /** Ends the current group, and starts a new one if `title` is given. */
  #switchGroup(title: string | undefined): void {
    if (this.#inGroup) core.endGroup()
    this.#inGroup = title !== undefined
    if (title !== undefined) core.startGroup(title)
  }
}

/**
 * Asks the runner to mask a credential, in later workflow steps too. The runner drops any job output
 * that contains masked text, so this masks only lines that are too long to be an ordinary word.
 * The redactor still removes shorter credentials from this action's own output.
 */
export function maskCredential(credential: string): void {
  for (const line of credential.split(/[\r\n]+/).map((text) => text.trim())) {
    if (/^\S{20,}$/.test(line)) core.setSecret(line)
  }
}
