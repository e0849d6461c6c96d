// The user's checks, as plain data. docs/checks.md describes them from the user's point of view.
import type { Note, SourcePosition } from '../../model/problem.js'

interface CommonFields {
  /** Unique among the checks. It is safe to show: a default name has no query string or flag. */
  name: string
  /** Undefined if the checks were written in the input itself. */
  file?: string
  /** The line of each of the check's keys. */
  lines: Record<string, number>
  /** In milliseconds, from the start of one sample to the start of the next. */
  interval: number
  /** In milliseconds, for one sample. */
  timeout: number
  /** This many failing samples fail a step. */
  failures: number
}

export interface HttpCheck extends CommonFields {
  kind: 'http'
  url: string
  method: string
  /** The names are in lower case. */
  headers: Record<string, string>
  body?: string
  /** Without it, any 2xx status passes. */
  expect?: string
}

export interface PrometheusCheck extends CommonFields {
  kind: 'prometheus'
  url: string
  headers: Record<string, string>
  query: string
  expect: string
  noData: 'wait' | 'pass'
}

export interface RunCheck extends CommonFields {
  kind: 'run'
  command: string
  /** The address that `$CHECK_URL` leads to. */
  url?: string
}

export type Check = HttpCheck | PrometheusCheck | RunCheck

/** The key that holds the check's `url`. */
export function urlKeyOf({ kind }: Check): string {
  return kind === 'run' ? 'forward' : kind
}

/** The line of `key`, or else the check's first line. */
export function positionOfKey(
  { file, lines }: Pick<Check, 'file' | 'lines'>,
  key?: string,
): SourcePosition | undefined {
  return file === undefined ? undefined : { file, line: lineOf(lines, key) }
}

/** The start of a note about a mistake in a check. Without a file to point at, the message has the line. */
export function describeMistake(
  check: Pick<Check, 'file' | 'lines'>,
  key: string | undefined,
  message: string,
): Pick<Note, 'message' | 'position'> {
  const position = positionOfKey(check, key)
  return {
    position,
    message: `checks${position ? '' : `, line ${lineOf(check.lines, key)}`}: ${message}`,
  }
}

function lineOf(lines: Check['lines'], key = ''): number {
  return new Map(Object.entries(lines)).get(key) ?? Math.min(...Object.values(lines))
}
