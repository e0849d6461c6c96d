import { MAX_NESTING_DEPTH } from './limits.js'

/** An error on one line of a YAML or JSON document. It never quotes the line, which may be secret. */
export class ParseError extends Error {
  constructor(
    readonly line: number,
    message: string,
    /** How to fix the error. */
    readonly next: string,
  ) {
    super(message)
  }
}

export const UNRENDERED_TEMPLATE_MESSAGE = 'a {{ }} template was not rendered'

export function unrenderedTemplateError(line: number): ParseError {
  return new ParseError(
    line,
    UNRENDERED_TEMPLATE_MESSAGE,
    'pass a chart as chart, render any other template first, or quote the braces if they are literal text.',
  )
}

export function nestingLimitError(line: number): ParseError {
  const message = `the nesting is deeper than the limit of ${MAX_NESTING_DEPTH} levels`
  return new ParseError(line, message, 'flatten the document.')
}
