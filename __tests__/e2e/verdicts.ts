// Ways to read what a run made of each object.

import type { Entry } from '../../src/report/log.js'
import type { ActionRun, PodOptions, Running, Stage } from './support/index.js'

/** Ready at once, with no container to pay for. */
export const VIRTUAL: PodOptions = { pod: 'nodeName: virtual' }
export const TOO_BIG: PodOptions = { container: 'resources: {requests: {cpu: "99"}}' }

/** Each object's state, by its name. */
export function statesOf({ outputs }: ActionRun): Record<string, string> {
  const resources = JSON.parse(outputs.resources) as { name: string; state: string }[]
  return Object.fromEntries(resources.map(({ name, state }) => [name, state]))
}

/** Each object's error, by its name. */
export function errorsOf({ entries }: ActionRun): Record<string, Entry> {
  const errors = entries.filter(({ level }) => level === 'error')
  return Object.fromEntries(errors.map((entry) => [entry.object?.name, entry]))
}

export function warningsOf({ entries }: ActionRun): string[] {
  return entries.filter(({ level }) => level === 'warning').map(({ message }) => message)
}

/** The text of the manifest's line that the annotation about `name` points at. */
export function blamedLine({ annotations }: ActionRun, manifest: string, name: string): string {
  const about = new RegExp(`^\\w+ \\S+/${name}:`)
  const found = annotations.find(({ level, message }) => level === 'error' && about.test(message))
  return manifest.split('\n')[(found?.line ?? 0) - 1]?.trim()
}

export async function untilSaid(t: Stage, run: Running<ActionRun>, words: string): Promise<void> {
  const hasSaid = (): boolean => run.log().includes(words)
  await t.until(() => hasSaid() || run.child.exitCode !== null)
  if (!hasSaid()) await run.done
  if (!hasSaid()) throw new Error(`The run ended without saying "${words}".`)
}

export async function untilEvent(t: Stage, reason: string): Promise<void> {
  await t.until(() => t.kubectl(`get events --field-selector reason=${reason} -o name`))
}
