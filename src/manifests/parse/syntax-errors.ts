import type { YAMLException } from 'js-yaml'
import { nestingLimitError, ParseError, unrenderedTemplateError } from './errors.js'
import type { DocumentText } from './split.js'

const UNQUOTED_TEMPLATE = /^[\s-]*([\w./-]+: +)?\{[{%]/
const UNQUOTED_PLACEHOLDER_IN_BRACKETS = /[[{,][^"'[{,]*\$\{\w+\}/

/** A line that matches one of these is the likely cause, whichever line the parser failed on. */
const COMMON_MISTAKES = [
  {
    pattern: /^<{7} /,
    message: 'the file contains an unresolved merge conflict',
    next: 'resolve the conflict.',
  },
  {
    pattern: /^```/,
    message: 'a Markdown fence was copied along with the YAML',
    next: 'remove this line.',
  },
  {
    pattern: /^ *([\w./-]+:|-)?\u00a0/,
    message: 'this line has a no-break space where YAML needs an ordinary space',
    next: 'replace it with an ordinary space.',
  },
]

/**
 * Converts a js-yaml error into one that gives the likely cause and a fix. The result quotes
 * nothing from the document, because the document might be a Secret.
 */
export function explainSyntaxError(error: YAMLException, document: DocumentText): ParseError {
  const { text, firstLine } = document
  const lines = text.trimEnd().split('\n')
  const errorAt = (index: number, message: string, next: string): ParseError =>
    new ParseError(firstLine + index, message, next)

  if (error.reason.startsWith('expected a single document')) {
    const endIndex = lines.findIndex((line) => line.startsWith('...'))
    const message = 'more text follows the end of the document'
    return errorAt(Math.max(endIndex, 0), message, 'put --- between the documents.')
  }
  const errorIndex = Math.min(error.mark.line, lines.length - 1)
  if (error.reason.startsWith('nesting exceeded')) return nestingLimitError(firstLine + errorIndex)

  for (const { pattern, message, next } of COMMON_MISTAKES) {
    const index = lines.findIndex((line) => pattern.test(line))
    if (index >= 0) return errorAt(index, message, next)
  }
  const commentIndex = lines.findIndex((line) => /^\s*\/[/*]/.test(line))
  if (commentIndex >= 0 && /^\s*[{/]/.test(text)) {
    return errorAt(commentIndex, 'JSON does not allow comments', 'remove the comment.')
  }

  // The parser may not fail until the line after the template.
  const templateIndex = [errorIndex - 1, errorIndex].find((index) =>
    UNQUOTED_TEMPLATE.test(lines[index] ?? ''),
  )
  if (templateIndex !== undefined) return unrenderedTemplateError(firstLine + templateIndex)

  if (UNQUOTED_PLACEHOLDER_IN_BRACKETS.test(lines[errorIndex] ?? '')) {
    const message = 'a ${NAME} inside {…} or […] is not valid YAML without quotes'
    return errorAt(errorIndex, message, 'quote it. It still fills a field that must be a number.')
  }
  if (/^ *\t/.test(lines[errorIndex] ?? '') && !/^\s*[{[]/.test(text)) {
    return errorAt(errorIndex, 'this line is indented with a tab', 'indent with spaces.')
  }
  if (error.reason === 'unknown escape sequence') {
    const message = 'a backslash in double quotes does not start a valid escape sequence'
    return errorAt(errorIndex, message, 'use single quotes.')
  }
  // Some of js-yaml's reasons end by quoting the document, so that part is cut off.
  const reason = error.reason.replace(/( ["!]|: ).*/s, '')
  return errorAt(
    errorIndex,
    `the document is not valid YAML or JSON: ${reason}`,
    'check the indentation, quotes and brackets on this line and the line above. Quote any value that contains ": " or starts with a symbol.',
  )
}
