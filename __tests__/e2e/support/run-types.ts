import type { ChildProcess } from 'node:child_process'
import type { LogEntry } from '../../../src/report/log.js'

/** Inputs or environment variables. `undefined` unsets a name that the harness sets by default. */
export type Variables = Record<string, string | undefined>

export interface RunOptions {
  /** The path to put in `KUBECONFIG`. Defaults to the administrator's kubeconfig. */
  kubeconfig?: string
  env?: Variables
  /** The folder for the runner's files. Defaults to a new one. */
  temp?: string
  stdin?: string
}

/** How a process ended, and what it printed. */
export interface ProcessResult {
  code: number | null
  signal: NodeJS.Signals | null
  seconds: number
  stdout: string
  stderr: string
  /** Both streams, in the order they arrived. */
  log: string
}

/** A GitHub annotation, parsed from a workflow command in the log. */
export interface Annotation {
  level: 'error' | 'warning' | 'notice'
  message: string
  title?: string
  file?: string
  line?: number
}

/** The result of a finished run of the action. */
export interface ActionRun extends ProcessResult {
  outputs: Record<string, string>
  annotations: Annotation[]
  summary: string
  /** The parsed contents of `report-file`. */
  report: Record<string, unknown> | undefined
  /** The parsed contents of `log-file`. */
  entries: LogEntry[]
}

/** A process that has been started. */
export interface Running<Result> {
  child: ChildProcess
  /** What the process has printed so far. */
  log: () => string
  done: Promise<Result>
}
