import { YAMLException } from 'js-yaml'
import { countSecretBytes, makeRoomFor } from '../../model/garbage.js'
import type { ManifestSource } from '../../model/manifest.js'
import type { Note, Problem } from '../../model/problem.js'
import { ParseError } from './errors.js'
import type { InputBudget } from './limits.js'
import { toLineTree } from './lines.js'
import { splitDocuments, type DocumentText } from './split.js'
import { explainSyntaxError } from './syntax-errors.js'
import { toManifestText } from './text.js'
import { parseTree, type ParsedTree } from './tree.js'
import { toJsonValue } from './value.js'

const HELM_SOURCE_COMMENT = /^\s*# Source: (\S+\/(?:templates|crds)\/.+)/
const MAX_ESCAPED_APOSTROPHES = 100

/** One YAML or JSON value, and where it was written. */
export interface Document {
  value: unknown
  source: ManifestSource
  /** The path in the `# Source:` comment that Helm writes above each document. */
  helmTemplate?: string
}

/** The documents in one file, and everything that is wrong with them. */
export interface ParsedFile {
  documents: Document[]
  /** One problem for each document that could not be parsed. */
  problems: Problem[]
  /** One problem for each number that had to be rounded. These matter only for a deploy. */
  inexactNumbers: Problem[]
  warnings: Note[]
}

/** Parses every non-empty document in a file in the same way as kubectl. */
export function parseFile(bytes: Buffer, file: string, budget: InputBudget): ParsedFile {
  budget.addBytes(bytes.length, { file })
  const parsed: ParsedFile = { documents: [], problems: [], inexactNumbers: [], warnings: [] }

  function toProblem({ message, next, line }: Omit<ParseError, 'name'>): Problem {
    return { reason: 'InvalidManifest', message, next, position: { file, line } }
  }

  function recordError(error: unknown): void {
    if (!(error instanceof ParseError)) throw error
    parsed.problems.push(toProblem(error))
  }

  function addDocument(document: DocumentText): void {
    if (/^kind: Secret\b/m.test(document.text)) countSecretBytes(document.text.length)
    makeRoomFor(document.text.length)
    const { root, warnings, aliasExpansion } = parseWithEscapedApostrophes(document)
    if (root.content === null) return
    budget.addBytes(aliasExpansion, { file })
    const value = toJsonValue(root, (line) => {
      const message = 'this number is too large to be sent exactly'
      parsed.inexactNumbers.push(toProblem({ message, next: 'quote this value.', line }))
    })
    parsed.documents.push({
      value,
      source: { file, lines: toLineTree(root) },
      helmTemplate: HELM_SOURCE_COMMENT.exec(document.text)?.[1],
    })
    for (const { line, ...note } of warnings) {
      parsed.warnings.push({ ...note, position: { file, line } })
    }
  }

  let text: string
  try {
    text = toManifestText(bytes)
  } catch (error) {
    recordError(error)
    return parsed
  }
  for (const document of splitDocuments(text)) {
    try {
      addDocument(document)
    } catch (error) {
      recordError(error instanceof YAMLException ? explainSyntaxError(error, document) : error)
    }
  }
  return parsed
}

/**
 * kubectl accepts `\'` inside double quotes, but js-yaml does not. Only a parser knows which text
 * is double-quoted, so this removes each backslash that js-yaml rejects and parses again.
 */
function parseWithEscapedApostrophes(
  { text, firstLine }: DocumentText,
  retriesLeft = MAX_ESCAPED_APOSTROPHES,
): ParsedTree {
  try {
    return parseTree(text, firstLine)
  } catch (error) {
    const isBadEscape = error instanceof YAMLException && error.reason === 'unknown escape sequence'
    if (!isBadEscape || text[error.mark.position] !== "'" || retriesLeft === 0) throw error
    const offset = error.mark.position
    const fixed = text.slice(0, offset - 1) + text.slice(offset)
    return parseWithEscapedApostrophes({ text: fixed, firstLine }, retriesLeft - 1)
  }
}
