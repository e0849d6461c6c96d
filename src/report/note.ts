import { describeObject } from '../model/object.js'
import type { Evidence, Note, SourcePosition } from '../model/problem.js'
import { firstLines, oneLine } from '../model/sanitize.js'

/** Turns an absolute path into the one that the reader knows. */
export type ShortenPath = (file: string) => string

/** `Deployment shop/web: image not found`. */
export function titleOf({ object, message }: Note): string {
  return oneLine(object ? `${describeObject(object)}: ${message}` : message, 1000)
}

/** The message with the first line of its detail. */
export function gistOf({ message, detail = '' }: Note): string {
  const [particulars] = detail.trim().split('\n', 1)
  return oneLine(particulars ? `${message.replace(/[.:]$/, '')}: ${particulars}` : message)
}

/** `k8s/web.yaml:21`. */
export function placeOf({ file, line }: SourcePosition, shorten: ShortenPath): string {
  return oneLine(file === '-' ? 'stdin' : shorten(file)) + (line ? `:${line}` : '')
}

export function chainOf({ chain = [] }: Note): string {
  return oneLine(chain.join(' → '))
}

/** What goes under the title: the particulars, where they were seen, and the next step. */
export function explanationOf(note: Note, mostLines: number): string[] {
  return [
    ...firstLines(note.detail ?? '', mostLines),
    ...(note.chain?.length ? [chainOf(note)] : []),
    ...(note.next ? firstLines(`Next: ${note.next}`, mostLines) : []),
  ]
}

/** How the container ended, and the latest events. */
export function findingsOf({ exitCode, terminationMessage, events }: Evidence): string[] {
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

/** `Log of web-7f4d-x2k9, container app, previous run`. */
export function logTitleOf({ pod, container, previous }: Evidence['logs'][number]): string {
  return oneLine(`Log of ${pod}, container ${container}${previous ? ', previous run' : ''}`)
}
