import * as core from '@actions/core'
import type { LogEntry } from '../report/log.js'
import type { Report } from '../report/report.js'
import { entryLines, verdictLines, type Style } from '../report/text.js'
import type { Annotation } from './annotations.js'

/** The step's log: a folded group for each section, and the verdict last, outside them all. */
export class StepConsole {
  readonly #style: Style
  #inGroup = false

  constructor(style: Style) {
    this.#style = style
  }

  entry(entry: LogEntry): void {
    if (entry.level === 'debug' && !core.isDebug()) return
    const text = entryLines(entry, this.#style).join('\n')
    if (entry.fact?.type === 'section') this.#group(text)
    else if (entry.level === 'debug') core.debug(text)
    else core.info(text)
  }

  /** Annotations wait until now so that the worst get the few places there are. */
  finish(report: Report, annotations: Annotation[]): void {
    // The runner echoes each one into the log, where the verdict says the same better.
    if (annotations.length > 0) this.#group('Annotations')
    for (const { level, message, properties } of annotations) core[level](message, properties)
    this.#group(undefined)
    core.info(['', ...verdictLines(report, this.#style)].join('\n'))
  }

  #group(title: string | undefined): void {
    if (this.#inGroup) core.endGroup()
    this.#inGroup = title !== undefined
    if (title !== undefined) core.startGroup(title)
  }
}

/**
 * Has the runner mask a credential in later steps too. It drops any job output that holds masked
 * text, so only what is long and could not be a word is masked: we redact the rest ourselves.
 */
export function mask(credential: string): void {
  for (const line of credential.split(/[\r\n]+/).map((each) => each.trim())) {
    if (/^\S{20,}$/.test(line)) core.setSecret(line)
  }
}
