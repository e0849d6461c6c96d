import type { ChildProcess } from 'node:child_process'
import type { Entry } from '../../../src/report/entry.js'

/** `undefined` leaves a name unset, even one that the harness would set. */
export type Variables = Record<string, string | undefined>

export interface RunOptions {
  /** For `KUBECONFIG`. The administrator's by default. */
  kubeconfig?: string
  env?: Variables
  stdin?: string
}

export interface Exit {
  code: number | null
  signal: NodeJS.Signals | null
  seconds: number
  stdout: string
  stderr: string
  /** Both streams, in the order they arrived. */
  log: string
}

export interface Annotation {
  level: 'error' | 'warning' | 'notice'
  message: string
  title?: string
  file?: string
  line?: number
}

export interface ActionRun extends Exit {
  outputs: Record<string, string>
  annotations: Annotation[]
  summary: string
  /** What `report-file` holds. */
  report: Record<string, unknown> | undefined
  /** What `log-file` holds. */
  entries: Entry[]
}

export interface Running<Result> {
  child: ChildProcess
  /** What it has printed so far. */
  log: () => string
  done: Promise<Result>
}
