import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { digList, digString } from '../../model/json.js'
import type { Problem } from '../../model/problem.js'
import { parseFile, type Document } from '../documents.js'
import { Budget } from '../limits.js'
import { flatten } from '../lists.js'

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization']

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => existsSync(file))
}

/** The objects and patches in the local files that a kustomization draws on, bases first. */
export function sourcesOf(kustomization: string): { documents: Document[]; problems: Problem[] } {
  const problems: Problem[] = []
  const budget = new Budget()
  const visited = new Set<string>()

  function read(file: string): Document[] {
    const real = realpathSync(file)
    if (visited.has(real)) return []
    visited.add(real)
    const parsed = parseFile(readFileSync(file), file, budget)
    problems.push(...parsed.problems)
    return parsed.documents.flatMap(flatten)
  }

  function follow(file: string): Document[] {
    const settings = read(file)[0]?.value
    return ['bases', 'resources', 'components', 'patchesStrategicMerge', 'patches']
      .flatMap((field) => digList(settings, field))
      .flatMap((item) => (typeof item === 'string' ? item : (digString(item, 'path') ?? [])))
      .map((name) => resolve(dirname(file), name))
      .filter((path) => existsSync(path))
      .flatMap((path) => {
        if (statSync(path).isFile()) return read(path)
        const base = kustomizationIn(path)
        return base ? follow(base) : []
      })
  }

  return { documents: follow(kustomization), problems }
}
