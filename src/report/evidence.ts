// Divides an error's evidence into the excerpts that are shown with the cause, and the rest.
import type { Evidence } from '../model/problem.js'
import { firstLines, lastLines, oneLine } from '../model/sanitize.js'

/** Lines that an app or a command wrote. */
export interface Quote {
  title: string
  lines: string[]
}

export interface DividedEvidence {
  /** What came back from a check, and the last lines of the log. */
  excerpts: Quote[]
  /** The exit code, the termination message and the events. */
  facts: string[]
  /** The logs that have more to show than the excerpt. */
  fullLogs: Quote[]
}

const EXCERPT_LINES = 10
const MAX_LOG_LINES = 40
const MAX_LOG_CHARACTERS = 8000
const MAX_LOGS = 3

export function divideEvidence(evidence: Evidence = { events: [], logs: [] }): DividedEvidence {
  const logs = evidence.logs.filter(({ text }) => text.trim()).slice(0, MAX_LOGS)
  const full = logs.map((log) => quoteLog(log, MAX_LOG_LINES))
  const excerpt = logs[0] && quoteLog(logs[0], EXCERPT_LINES)
  const isWhole = excerpt?.lines.length === full[0]?.lines.length
  const output = evidence.output && quoteOutput(evidence.output)
  return {
    excerpts: [output, excerpt].flatMap((quote) => (quote?.lines.length ? quote : [])),
    facts: formatFacts(evidence),
    fullLogs: full.slice(isWhole ? 1 : 0),
  }
}

function quoteLog(
  { pod, container, previous, text }: Evidence['logs'][number],
  maxLines: number,
): Quote {
  return {
    title: oneLine(`Log of ${pod}, container ${container}${previous ? ', previous run' : ''}`),
    lines: lastLines(text.slice(-MAX_LOG_CHARACTERS), maxLines),
  }
}

/** A response explains itself at its start, and a command at its end. */
function quoteOutput({ kind, text }: NonNullable<Evidence['output']>): Quote {
  return kind === 'body'
    ? { title: 'The response starts', lines: firstLines(text, EXCERPT_LINES) }
    : { title: "The command's output ends", lines: lastLines(text, EXCERPT_LINES) }
}

function formatFacts({ exitCode, terminationMessage, events }: Evidence): string[] {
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
