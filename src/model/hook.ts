// Helm's hooks: objects that are applied at a point in a release's life, and are not its members.
import { digString } from './json.js'
import { groupKindOf, type KubeObject, type TypeMeta } from './object.js'

export const HOOK_ANNOTATION = 'helm.sh/hook'

/** What is done to a release, with hooks before and after it. */
export type HookOperation = 'install' | 'upgrade' | 'rollback' | 'delete'
export type HookEvent = `${'pre' | 'post'}-${HookOperation}`

export const HOOK_EVENTS: readonly HookEvent[] = [
  'pre-install',
  'post-install',
  'pre-upgrade',
  'post-upgrade',
  'pre-rollback',
  'post-rollback',
  'pre-delete',
  'post-delete',
]

export interface Hook {
  /** Empty for a hook that never runs, such as a test. */
  events: HookEvent[]
  /** Helm skips a hook that names any event which it does not know. */
  unknownEvent?: string
  weight: number
  /** Such as `hook-succeeded`. */
  deletePolicies: string[]
}

/** Other names that an annotation may have, and the events that they stand for. */
const ALIASES = new Map<string, HookEvent[]>([
  ['test', []],
  ['test-success', []],
  ['test-failure', []],
  // Charts that were written for Helm 2 have their CRDs in such hooks.
  ['crd-install', ['pre-install', 'pre-upgrade']],
])

/** Reads an object's hook annotations. Returns undefined if it is not a hook. */
export function hookOf(object: KubeObject): Hook | undefined {
  const valuesOf = (annotation: string): string[] =>
    digString(object, 'metadata', 'annotations', annotation)
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? []
  const names = valuesOf(HOOK_ANNOTATION).flatMap((name) => ALIASES.get(name) ?? name)
  if (valuesOf(HOOK_ANNOTATION).length === 0) return undefined

  const unknownEvent = names.find((name) => !HOOK_EVENTS.some((event) => event === name))
  const weight = valuesOf('helm.sh/hook-weight').join()
  const deletePolicies = valuesOf('helm.sh/hook-delete-policy')
  return {
    events: unknownEvent ? [] : HOOK_EVENTS.filter((event) => names.includes(event)),
    unknownEvent,
    weight: /^[-+]?\d+$/.test(weight) ? Number(weight) : 0,
    deletePolicies: deletePolicies.length > 0 ? deletePolicies : ['before-hook-creation'],
  }
}

/** Returns the events that any of the objects run at, or undefined if there is none. */
export function hookEventsOf(objects: readonly KubeObject[]): HookEvent[] | undefined {
  const events = new Set(objects.flatMap((object) => hookOf(object)?.events ?? []))
  return events.size > 0 ? [...events] : undefined
}

/** Whether the hook runs before or after any of the operations. */
export function runsIn(hook: Hook | undefined, ...operations: HookOperation[]): boolean {
  return operations.some((operation) => hook?.events.some((event) => event.endsWith(operation)))
}

/** Whether a deploy may apply the object: it is a member, or an install or upgrade hook. */
export function isAppliedByDeploy(object: KubeObject): boolean {
  const hook = hookOf(object)
  return !hook || runsIn(hook, 'install', 'upgrade')
}

/** Helm waits for hooks of these kinds to end, and only creates the others. */
export function isAwaitedHookKind(object: TypeMeta): boolean {
  return ['Job.batch', 'Pod'].includes(groupKindOf(object))
}
