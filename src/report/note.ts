import { describeObject } from '../model/object.js'
import { messageWithDetail, type Note, type SourcePosition } from '../model/problem.js'
import { firstLines, oneLine } from '../model/sanitize.js'

/** Converts an absolute path to the form that the user knows, such as a path in the repository. */
export type ShortenPath = (file: string) => string

/** Formats the object and the message: `Deployment shop/web: image not found`. */
export function formatTitle({ object, message }: Note): string {
  return oneLine(object ? `${describeObject(object)}: ${message}` : message, 1000)
}

/** Joins the message and the first line of the detail into one line. */
export function summarizeNote(note: Note): string {
  return oneLine(messageWithDetail(note))
}

/** Like `formatTitle`, but with the first line of the detail after the message. */
export function formatTitleWithDetail(note: Note): string {
  return formatTitle({ ...note, message: summarizeNote(note) })
}

/** Formats a file and line: `k8s/web.yaml:21`. */
export function formatPosition({ file, line }: SourcePosition, shortenPath: ShortenPath): string {
  return oneLine(file === '-' ? 'stdin' : shortenPath(file)) + (line ? `:${line}` : '')
}

/** Formats the path to where a problem was observed: `Deployment/web → ReplicaSet/web-7f4d`. */
export function formatChain({ chain = [] }: Note): string {
  return oneLine(chain.join(' → '))
}

/** Formats the lines below the title: the detail, where the problem was observed, and the next step. */
export function formatExplanation(note: Note, maxLines: number): string[] {
  return [
    ...firstLines(note.detail ?? '', maxLines),
    ...(note.chain?.length ? [formatChain(note)] : []),
    ...(note.next ? firstLines(`Next: ${note.next}`, maxLines) : []),
  ]
}

/** A container's first crash is a warning, which an error with the same title may then replace. */
export function omitWarningsThatBecameErrors(
  warnings: readonly Note[],
  errors: readonly Note[],
): Note[] {
  const errorTitles = new Set(errors.map(formatTitle))
  return warnings.filter((warning) => !errorTitles.has(formatTitle(warning)))
}
