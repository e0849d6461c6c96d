// Merges the values files and `set` into one document. Helm reads it from standard input, because
// any user of a machine can read a process's arguments.
import { resolve } from 'node:path'
import type { Assignment } from '../../model/assignment.js'
import {
  dig,
  digList,
  digMap,
  type FieldPath,
  isMap,
  type JsonMap,
  toYamlSafe,
} from '../../model/json.js'
import { type Problem, ProblemError } from '../../model/problem.js'
import { type ReadContext, readBytes } from '../files/read.js'
import { type Document, parseFile } from '../parse/documents.js'
import { InputBudget } from '../parse/limits.js'
import { findPosition } from '../position.js'

/** Returns the documents of all files, in order. Throws one error with all their problems. */
export async function readValuesFiles(
  entries: readonly string[],
  context: ReadContext,
): Promise<Document[]> {
  const budget = new InputBudget()
  const documents: Document[] = []
  const problems: Problem[] = []
  for (const entry of entries) {
    const isStdin = entry === '-' && context.host.stdin !== undefined
    const path = isStdin ? entry : resolve(context.host.cwd, entry)
    try {
      const bytes = await readBytes({ type: isStdin ? 'stdin' : 'explicit', path }, context)
      const parsed = parseFile(bytes, path, budget)
      for (const warning of parsed.warnings) context.reporter.warning(warning)
      if (bytes.length === 0) {
        const next = 'check that the step which writes it succeeded.'
        context.reporter.warning({
          message: 'the values file is empty',
          position: { file: path },
          next,
        })
      }
      documents.push(...parsed.documents)
      problems.push(...parsed.problems, ...parsed.documents.flatMap(findShapeProblem))
    } catch (error) {
      context.signal.throwIfAborted()
      const { code, syscall } = error as NodeJS.ErrnoException
      if (!syscall) throw error
      problems.push(unreadableFileProblem(entry, code))
    }
  }
  if (problems.length > 0) throw new ProblemError(problems)
  return documents
}

function unreadableFileProblem(entry: string, code = 'unknown error'): Problem {
  // Values that were written in place of a file's name may be secret.
  const isPath = !/[:=]/.test(entry.replace(/^[a-z]:[\\/]/i, ''))
  const problem = code === 'ENOENT' ? 'does not exist' : `cannot be read (${code})`
  return {
    reason: 'InvalidInput',
    message: `values: ${isPath ? `"${entry}" ${problem}` : 'an entry is not the path of a file'}`,
    next: 'list one values file per line, relative to the working directory. Pass single values with set.',
  }
}

function findShapeProblem({ value, source }: Document): Problem[] {
  if (isMap(value)) return []
  return [
    {
      reason: 'InvalidManifest',
      message: 'a values file must contain a map',
      position: findPosition(source, []),
      next: 'write it as "key: value" lines, with a space after each colon.',
    },
  ]
}

/** Later values win. Maps are merged, and anything else is replaced, as in Helm. */
export function mergeValues(files: readonly unknown[], set: readonly Assignment[]): JsonMap {
  const merged = files.reduce(mergeMaps, {})
  return digMap(set.reduce((values, { path, value }) => assign(values, path, value), merged))
}

function mergeMaps(base: unknown, override: unknown): unknown {
  if (!isMap(base) || !isMap(override)) return override
  const merged = Object.entries(override).map(
    ([key, value]) => [key, mergeMaps(dig(base, key), value)] as const,
  )
  return { ...base, ...Object.fromEntries(merged) }
}

function assign(target: unknown, [key, ...rest]: FieldPath, value: unknown): unknown {
  if (key === undefined) return value
  const child = assign(dig(target, key), rest, value)
  if (typeof key === 'string') return { ...digMap(target), [key]: child }
  const items = digList(target)
  const length = Math.max(items.length, key + 1)
  return Array.from({ length }, (_, index) => (index === key ? child : (items[index] ?? null)))
}

/** An integer that a float cannot hold is written as its digits: integers.ts converts both forms. */
export function serializeValues(values: JsonMap): string {
  const json = JSON.stringify(values, (_key, value: unknown) => {
    if (typeof value !== 'bigint') return value
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value)
  })
  return toYamlSafe(json)
}
