// Parses what `helm template` printed, and traces each line back to its template.
import { existsSync, readFileSync } from 'node:fs'
import { diffArrays } from 'diff'
import type { LineTree } from '../../model/manifest.js'
import type { KubeObject } from '../../model/object.js'
import type { Note, Problem } from '../../model/problem.js'
import { type ParsedFile, parseFile } from '../parse/documents.js'
import { InputBudget } from '../parse/limits.js'
import { flattenList } from '../parse/lists.js'
import { findPosition } from '../position.js'
import { validateFields, validateIdentity } from '../validation/validate.js'

const SOURCE_COMMENT = /^---\n# Source: (.+)\n/m
// Comparing takes time in proportion to the square of this.
const MAX_DIFFERING_LINES = 1500

/** `fileOf` returns the file for a path in one of Helm's `# Source:` comments. */
export function parseOutput(output: Buffer, fileOf: (helmPath: string) => string): ParsedFile {
  const budget = new InputBudget()
  // Latin-1 keeps every byte, so that the parser still notices text that is not UTF-8.
  const [, ...pieces] = output.toString('latin1').split(SOURCE_COMMENT)
  const files: ParsedFile[] = []
  for (let index = 0; index < pieces.length; index += 2) {
    const file = fileOf(Buffer.from(pieces[index] ?? '', 'latin1').toString())
    files.push(parseRendered(Buffer.from(pieces[index + 1] ?? '', 'latin1'), file, budget))
  }
  return {
    documents: files.flatMap(({ documents }) => documents),
    problems: files.flatMap(({ problems }) => problems),
    inexactNumbers: files.flatMap(({ inexactNumbers }) => inexactNumbers),
    // These are about duplicate keys, which are how many charts let values override a default.
    warnings: [],
  }
}

/** Returns the mistakes that can make Helm reject its own output. */
export function findProblems({ documents, problems }: ParsedFile): Problem[] {
  const invalid = documents.flatMap(({ value, source }) => {
    const identityIssues = validateIdentity(value)
    const issues = identityIssues.length > 0 ? identityIssues : validateFields(value as KubeObject)
    return issues.map(({ path, ...issue }): Problem => ({
      ...issue,
      reason: 'InvalidManifest',
      position: findPosition(source, path),
    }))
  })
  return [...problems, ...invalid]
}

function parseRendered(bytes: Buffer, file: string, budget: InputBudget): ParsedFile {
  const parsed = parseFile(bytes, file, budget)
  const origins = existsSync(file)
    ? traceLines(bytes.toString(), readFileSync(file, 'utf8'))
    : undefined
  const toTemplateLine = (line: number): number => origins?.[line - 1] ?? 1
  const moved = <T extends Note>(note: T): T => {
    const line = origins && toTemplateLine(note.position?.line ?? 1)
    return { ...note, position: { file, ...(line && { line }) } }
  }
  const documents = parsed.documents.flatMap(flattenList).map(({ value, source: { lines } }) => ({
    value,
    source: { file, ...(origins && lines && { lines: mapLines(lines, toTemplateLine) }) },
  }))
  budget.addObjects(documents.length, { file })
  return {
    ...parsed,
    documents,
    problems: parsed.problems.map(moved),
    inexactNumbers: parsed.inexactNumbers.map(moved),
  }
}

/**
 * Returns the template's line for each rendered line, or undefined if the two are too different.
 * Lines are matched by their indentation and key. A line that the template does not have comes from
 * the next action that prints something.
 */
export function traceLines(rendered: string, template: string): number[] | undefined {
  const templateLines = template.split('\n')
  const keyOf = (line: string): string => /^[\s-]*[\w./-]+:/.exec(line)?.[0] ?? line.trimEnd()
  const changes = diffArrays(templateLines.map(keyOf), rendered.split('\n').map(keyOf), {
    maxEditLength: MAX_DIFFERING_LINES,
  })
  if (!changes) return undefined

  const origins: number[] = []
  let nextLine = 1
  let action: number | undefined
  for (const { added, removed, count } of changes) {
    if (added) {
      origins.push(...Array<number>(count).fill(action ?? Math.max(nextLine - 1, 1)))
      continue
    }
    const lines = Array.from({ length: count }, (_, index) => nextLine + index)
    action = removed ? lines.find((line) => printsText(templateLines[line - 1] ?? '')) : undefined
    if (!removed) for (const line of lines) origins.push(line)
    nextLine += count
  }
  return origins
}

function printsText(line: string): boolean {
  return /\{\{(?!-?\s*(?:(?:if|else|end|with|range|define)\b|\/\*|\$\w+ *:?=))/.test(line)
}

function mapLines(tree: LineTree, map: (line: number) => number): LineTree {
  if (typeof tree === 'number') return map(tree)
  if (!('children' in tree)) return { ...tree, line: map(tree.line) }
  const { line, children } = tree
  return {
    line: map(line),
    children: Array.isArray(children)
      ? children.map((child) => mapLines(child, map))
      : Object.fromEntries(
          Object.entries(children).map(([key, child]) => [key, mapLines(child, map)]),
        ),
  }
}
