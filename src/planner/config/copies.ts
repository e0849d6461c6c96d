// Until promotion, the new version reads copies of the ConfigMaps and Secrets that the deploy changes.
import { createHash } from 'node:crypto'
import { isSuspendedByFailedRun } from '../../apply/suspended-job.js'
import { findConfigReferences } from '../../health/core/config-references.js'
import { STAMP_PREFIX, withAnnotations } from '../../model/annotations.js'
import { findPodSpecPaths } from '../../model/containers.js'
import { dig, digList, digMap, digString, type FieldPath, parseJson } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import type { DesiredObject } from '../../plan/plan.js'

/** The name of each copy, by the kind and name of its original, such as `Secret/database`. */
export type CopyNames = Record<string, string>

const COPIES_STAMP = `${STAMP_PREFIX}config-copies`

/** Returns the ConfigMaps and Secrets that the object's pods need, named like the keys of `CopyNames`. */
export function configNeededBy(object: KubeObject): string[] {
  return referencesOf(object).map(({ key }) => key)
}

/** Points the object's pods at the copies. */
export function readingCopies(object: KubeObject, names: CopyNames): KubeObject {
  const result = structuredClone(object)
  for (const { key, path } of referencesOf(object)) {
    const name = names[key]
    if (name) digMap(result, ...path.slice(0, -1))[String(path.at(-1))] = name
  }
  return result
}

/** Like `readingCopies`, for a Job or Pod, whose spec cannot be changed back afterwards. */
export function stampedReadingCopies(object: KubeObject, names: CopyNames): KubeObject {
  const stamp = JSON.stringify({ spec: specDigestOf(object), names })
  return withAnnotations(readingCopies(object, names), { [COPIES_STAMP]: stamp })
}

/**
 * A Job that ran with copies keeps their names for as long as its manifest is unchanged. Otherwise
 * every later deploy would fail on its immutable template, or would run it again.
 */
export function withLiveCopyNames(object: DesiredObject): DesiredObject {
  const { before, desired, manifest } = object
  const stamp = parseJson(before?.metadata.annotations?.[COPIES_STAMP])
  if (!stamp) return object
  const runsAgain =
    manifest.directives.recreate === 'always' ||
    isSuspendedByFailedRun(before) ||
    digString(stamp, 'spec') !== specDigestOf(desired)
  return {
    ...object,
    desired: runsAgain
      ? withAnnotations(desired, { [COPIES_STAMP]: undefined })
      : readingCopies(desired, digMap(stamp, 'names') as CopyNames),
  }
}

/** The order of the keys is ignored, because rewriting a manifest in another order changes nothing. */
function specDigestOf({ spec }: KubeObject): string {
  const keys = new Set<string>()
  JSON.stringify(spec, (key, value: unknown) => (keys.add(key), value))
  const text = JSON.stringify(spec, [...keys].sort())
  return createHash('sha256').update(text).digest('hex').slice(0, 16)
}

function referencesOf(object: KubeObject): { key: string; path: FieldPath }[] {
  return findPodSpecPaths(object).flatMap((specPath) => {
    const spec = dig(object, ...specPath)
    const pullSecrets = digList(spec, 'imagePullSecrets').map((secret, index) => ({
      kind: 'Secret',
      name: digString(secret, 'name') ?? '',
      path: ['imagePullSecrets', index, 'name'],
    }))
    return [...findConfigReferences(spec), ...pullSecrets].map(({ kind, name, path }) => ({
      key: `${kind}/${name}`,
      path: [...specPath, ...path],
    }))
  })
}
