// Reads what a finished run reported: each object's action and state, and the errors and warnings.
import type { LogEntry } from '../../../src/report/log.js'
import type { ResourceResult } from '../../../src/report/resources.js'
import type { ActionRun } from './run-types.js'

/** The `resources` output, as `{'Deployment/web': 'Created Ready'}`. */
export function resultsOf({ outputs }: ActionRun): Record<string, string> {
  const resources: Record<string, string>[] = JSON.parse(outputs.resources)
  return Object.fromEntries(
    resources.map(({ kind, name, action, state }) => [`${kind}/${name}`, `${action} ${state}`]),
  )
}

/** Each object's state in the `resources` output, by the object's name. */
export function statesOf({ outputs }: ActionRun): Record<string, string> {
  const resources = JSON.parse(outputs.resources) as { name: string; state: string }[]
  return Object.fromEntries(resources.map(({ name, state }) => [name, state]))
}

/** The objects listed in the report file. */
export function resourcesOf(run: ActionRun): ResourceResult[] {
  return run.report?.resources as ResourceResult[]
}

/** Each object's action in the report file, by `Kind/name`. */
export function actionsOf(run: ActionRun): Record<string, string> {
  return Object.fromEntries(
    resourcesOf(run).map(({ kind, name, action }) => [`${kind}/${name}`, action]),
  )
}

/** The errors in the log file, in order. */
export function errorsOf({ entries }: ActionRun): LogEntry[] {
  return entries.filter(({ level }) => level === 'error')
}

/** Each object's last error, by the object's name. */
export function errorsByName(run: ActionRun): Record<string, LogEntry> {
  return Object.fromEntries(errorsOf(run).map((entry) => [entry.object?.name, entry]))
}

/** The messages of the warnings in the log file, in order. */
export function warningsOf({ entries }: ActionRun): string[] {
  return entries.filter(({ level }) => level === 'warning').map(({ message }) => message)
}

/** The text of the manifest line that the error annotation about the object `name` points at. */
export function annotatedLine({ annotations }: ActionRun, manifest: string, name: string): string {
  const prefix = new RegExp(`^\\w+ \\S+/${name}:`)
  const found = annotations.find(({ level, message }) => level === 'error' && prefix.test(message))
  return manifest.split('\n')[(found?.line ?? 0) - 1]?.trim()
}
