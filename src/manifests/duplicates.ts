import { isAbsolute, relative } from 'node:path'
import type { Manifest } from '../model/manifest.js'
import { objectIdOf, objectRefOf } from '../model/object.js'
import { ProblemError, type Problem } from '../model/problem.js'

/** Two manifests of one object would overwrite each other. */
export function refuseDuplicates(manifests: Manifest[], cwd: string): void {
  const problems = findDuplicates(manifests, cwd)
  if (problems.length > 0) throw new ProblemError(problems)
}

export function findDuplicates(manifests: Manifest[], cwd: string): Problem[] {
  const firsts = new Map<string, Manifest>()
  const problems: Problem[] = []
  // Each object with only a `generateName` gets a name of its own.
  for (const manifest of manifests.filter(({ object }) => object.metadata.name)) {
    const object = objectRefOf(manifest.object)
    const first = firsts.get(objectIdOf(object))
    if (!first) firsts.set(objectIdOf(object), manifest)
    else {
      problems.push({
        reason: 'InvalidManifest',
        message: 'defined twice',
        detail: `first at ${placeOf(first, cwd)}\nagain at ${placeOf(manifest, cwd)}`,
        object,
        position: manifest.locate(),
        next: 'remove or rename one of them, or name only one environment in manifests.',
      })
    }
  }
  return problems
}

function placeOf(manifest: Manifest, cwd: string): string {
  const { file = 'a stored release', line } = manifest.locate() ?? {}
  const path = isAbsolute(file) ? relative(cwd, file) : file
  return (file === '-' ? 'standard input' : path) + (line ? `:${line}` : '')
}
