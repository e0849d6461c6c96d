import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Host } from '../model/host.js'
import type { LogEntry } from '../report/log.js'
import type { Report } from '../report/report.js'

export interface ReportFiles {
  report: string
  log: string
}

/** In a folder of their own, as one job may run the action many times. */
export function reserveFiles({ env }: Host): ReportFiles {
  const folder = mkdtempSync(resolve(env.RUNNER_TEMP ?? tmpdir(), 'kube-rollout-'))
  return { report: join(folder, 'report.json'), log: join(folder, 'log.jsonl') }
}

export function writeFiles(files: ReportFiles, report: Report, entries: LogEntry[]): void {
  writeFileSync(files.report, `${JSON.stringify(report, null, 2)}\n`)
  writeFileSync(files.log, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''))
}

/** The file is this step's own, so a second summary replaces the first. */
export function writeSummary({ env }: Host, markdown: string): void {
  if (env.GITHUB_STEP_SUMMARY) writeFileSync(env.GITHUB_STEP_SUMMARY, `${markdown}\n`)
}
