import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Host } from '../model/host.js'
import type { LogEntry } from '../report/log.js'
import type { Report } from '../report/report.js'

/** The paths in the `report-file` and `log-file` outputs. */
export interface ReportFiles {
  report: string
  log: string
}

/** Creates a new folder for the files, because one job may run the action many times. */
export function createReportFolder({ env }: Pick<Host, 'env'>): ReportFiles {
  const folder = mkdtempSync(resolve(env.RUNNER_TEMP ?? tmpdir(), 'kube-rollout-'))
  return { report: join(folder, 'report.json'), log: join(folder, 'log.jsonl') }
}

export function writeReportFiles(files: ReportFiles, report: Report, entries: LogEntry[]): void {
  writeFileSync(files.report, `${JSON.stringify(report, null, 2)}\n`)
  writeFileSync(files.log, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''))
}

/** Overwrites any earlier summary. That is safe, because each workflow step has its own summary file. */
export function writeSummary({ env }: Pick<Host, 'env'>, markdown: string): void {
  if (env.GITHUB_STEP_SUMMARY) writeFileSync(env.GITHUB_STEP_SUMMARY, `${markdown}\n`)
}
