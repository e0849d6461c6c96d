import { isAbsolute, relative } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Manifest } from '../model/manifest.js'
import { objectIdOf, objectRefOf } from '../model/object.js'
import { ProblemError, type Problem } from '../model/problem.js'
import { positionOf } from './position.js'

/** Drops identical copies. Throws if two manifests of one object differ, because one would overwrite the other. */
export function withoutDuplicates(manifests: readonly Manifest[], cwd: string): Manifest[] {
  const { unique, problems } = mergeDuplicates(manifests, cwd)
  if (problems.length > 0) throw new ProblemError(problems)
  return unique
}

/** Returns the first manifest of each object, and a problem for each later one that differs from it. */
export function mergeDuplicates(
  manifests: readonly Manifest[],
  cwd: string,
): { unique: Manifest[]; problems: Problem[] } {
  const firstByKey = new Map<string, Manifest>()
  const unique: Manifest[] = []
  const problems: Problem[] = []
  for (const manifest of manifests) {
    const object = objectRefOf(manifest.object)
    // An object may be both a member and a hook, or a different hook for each event.
    const key = [objectIdOf(object), manifest.directives.hook?.events].join(' ')
    const first = firstByKey.get(key)
    // An object with only a `generateName` gets a unique name later, so it is never a duplicate.
    if (!manifest.object.metadata.name) unique.push(manifest)
    else if (!first) {
      firstByKey.set(key, manifest)
      unique.push(manifest)
    } else if (!isDeepStrictEqual(withoutNamespace(first), withoutNamespace(manifest))) {
      problems.push({
        reason: 'InvalidManifest',
        message: 'the object is defined twice, with different contents',
        detail: `first at ${describeSource(first, cwd)}\nagain at ${describeSource(manifest, cwd)}`,
        object,
        position: positionOf(manifest),
        next: 'remove or rename one of the definitions, or list only one environment in manifests.',
      })
    }
  }
  return { unique, problems }
}

/** A missing namespace and an empty one are the same, so it must not be compared. */
function withoutNamespace({ object }: Manifest): object {
  return { ...object, metadata: { ...object.metadata, namespace: undefined } }
}

function describeSource(manifest: Manifest, cwd: string): string {
  const { file = 'a stored release', line } = positionOf(manifest) ?? {}
  const path = isAbsolute(file) ? relative(cwd, file) : file
  return (file === '-' ? 'standard input' : path) + (line ? `:${line}` : '')
}
