import { describeObject } from '../model/object.js'
import {
  type Evidence,
  messageWithDetail,
  type Note,
  type SourcePosition,
} from '../model/problem.js'
import { firstLines, lastLines, oneLine } from '../model/sanitize.js'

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

/** Formats the container's exit code and termination message, and the latest events. Omits the logs. */
export function formatEvidence({ exitCode, terminationMessage, events }: Evidence): string[] {
  return [
    ...(exitCode === undefined ? [] : [`Exit code: ${exitCode}`]),
    ...(terminationMessage ? firstLines(`Termination message: ${terminationMessage}`, 10) : []),
    ...events
      .slice(-10)
      .map(({ object, reason, message, count }) =>
        oneLine(`${reason}${count > 1 ? ` (${count} times)` : ''} on ${object}: ${message}`),
      ),
  ]
}

/** A response explains itself at its start, and a command at its end. */
export function excerptOutput(
  { kind, text }: NonNullable<Evidence['output']>,
  maxLines: number,
): { title: string; lines: string[] } {
  return kind === 'body'
    ? { title: 'The response starts', lines: firstLines(text, maxLines) }
    : { title: "The command's output ends", lines: lastLines(text, maxLines) }
}

/** Formats the heading of a container log: `Log of web-7f4d-x2k9, container app, previous run`. */
export function formatLogTitle({ pod, container, previous }: Evidence['logs'][number]): string {
  return oneLine(`Log of ${pod}, container ${container}${previous ? ', previous run' : ''}`)
}
