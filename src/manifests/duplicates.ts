import { isAbsolute, relative } from 'node:path'
import type { Manifest } from '../model/manifest.js'
import { objectIdOf, objectRefOf } from '../model/object.js'
import { ProblemError, type Problem } from '../model/problem.js'
import { positionOf } from './position.js'

/** Throws if two manifests define the same object, because one would overwrite the other. */
export function assertNoDuplicates(manifests: Manifest[], cwd: string): void {
  const problems = findDuplicates(manifests, cwd)
  if (problems.length > 0) throw new ProblemError(problems)
}

/** Returns a problem for each manifest that defines the same object as an earlier manifest. */
export function findDuplicates(manifests: Manifest[], cwd: string): Problem[] {
  const firstById = new Map<string, Manifest>()
  const problems: Problem[] = []
  // An object with only a `generateName` gets a unique name later, so it is never a duplicate.
  for (const manifest of manifests.filter(({ object }) => object.metadata.name)) {
    const object = objectRefOf(manifest.object)
    const first = firstById.get(objectIdOf(object))
    if (!first) firstById.set(objectIdOf(object), manifest)
    else {
      problems.push({
        reason: 'InvalidManifest',
        message: 'the object is defined twice',
        detail: `first at ${describeSource(first, cwd)}\nagain at ${describeSource(manifest, cwd)}`,
        object,
        position: positionOf(manifest),
        next: 'remove or rename one of the definitions, or list only one environment in manifests.',
      })
    }
  }
  return problems
}

function describeSource(manifest: Manifest, cwd: string): string {
  const { file = 'a stored release', line } = positionOf(manifest) ?? {}
  const path = isAbsolute(file) ? relative(cwd, file) : file
  return (file === '-' ? 'standard input' : path) + (line ? `:${line}` : '')
}
