import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { digList, digString } from '../../model/json.js'
import type { Problem } from '../../model/problem.js'
import { parseFile, type Document } from '../parse/documents.js'
import { InputBudget } from '../parse/limits.js'
import { flattenList } from '../parse/lists.js'

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization']

/** The fields of a kustomization that refer to other files, with bases before patches. */
const PATH_FIELDS = ['bases', 'resources', 'components', 'patchesStrategicMerge', 'patches']

/** Returns the path of the kustomization file in `folder`, if there is one. */
export function findKustomization(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => existsSync(file))
}

/** Reads the objects and patches in the local files that a kustomization uses, bases first. */
export function readKustomizeInputs(kustomizationFile: string): {
  documents: Document[]
  problems: Problem[]
} {
  const problems: Problem[] = []
  const budget = new InputBudget()
  const visited = new Set<string>()

  function readOnce(file: string): Document[] {
    const realPath = realpathSync(file)
    if (visited.has(realPath)) return []
    visited.add(realPath)
    const parsed = parseFile(readFileSync(file), file, budget)
    problems.push(...parsed.problems)
    return parsed.documents.flatMap(flattenList)
  }

  function readReferencedFiles(file: string): Document[] {
    const kustomization = readOnce(file)[0]?.value
    return PATH_FIELDS.flatMap((field) => digList(kustomization, field))
      .flatMap((item) => (typeof item === 'string' ? item : (digString(item, 'path') ?? [])))
      .map((name) => resolve(dirname(file), name))
      .filter((path) => existsSync(path))
      .flatMap((path) => {
        if (statSync(path).isFile()) return readOnce(path)
        const base = findKustomization(path)
        return base ? readReferencedFiles(base) : []
      })
  }

  return { documents: readReferencedFiles(kustomizationFile), problems }
}
