// What reading the manifests does with Helm's hooks. `planner/hooks.ts` decides which of them run.
import { HOOK_ANNOTATION, HOOK_EVENTS, hookOf, isAwaitedHookKind } from '../model/hook.js'
import type { Directives, ManifestSource } from '../model/manifest.js'
import { describeObject, type KubeObject, objectRefOf } from '../model/object.js'
import { suggest } from '../model/suggest.js'
import { formatList, pluralize } from '../model/text.js'
import type { ReadContext } from './files/read.js'
import { findPosition } from './position.js'

/**
 * A Job or Pod is recreated, so that it runs again. Helm recreates every other hook too. Here one is
 * updated if possible, which does not revoke a ServiceAccount's tokens or empty a volume.
 */
export function hookDirectivesOf(object: KubeObject): Pick<Directives, 'hook' | 'recreate'> {
  const hook = hookOf(object)
  if (!hook) return {}
  if (isAwaitedHookKind(object)) return { hook, recreate: 'always' }
  const isReplaceable = hook.deletePolicies.includes('before-hook-creation')
  return isReplaceable ? { hook, recreate: 'on-immutable' } : { hook }
}

/** Drops tests, and the hooks that Helm would skip. */
export function withoutSkippedHooks<T extends { object: KubeObject; source: ManifestSource }>(
  documents: readonly T[],
  reporter: ReadContext['reporter'],
): T[] {
  const tests: string[] = []
  const kept = documents.filter(({ object, source }) => {
    const hook = hookOf(object)
    if (!hook || hook.events.length > 0) return true
    if (hook.unknownEvent) {
      const similar = suggest(hook.unknownEvent, [...HOOK_EVENTS])
      reporter.warning({
        object: objectRefOf(object),
        position: findPosition(source, ['metadata', 'annotations', HOOK_ANNOTATION]),
        message: `skipped, because Helm has no hook named "${hook.unknownEvent}"`,
        next: similar ? `did you mean ${similar}?` : `use one of ${HOOK_EVENTS.join(', ')}.`,
      })
    } else tests.push(describeObject(objectRefOf(object)))
    return false
  })
  if (tests.length > 0) {
    reporter.notice({
      message: `skipped ${pluralize(tests.length, 'Helm test')}`,
      detail: formatList(tests),
    })
  }
  return kept
}
