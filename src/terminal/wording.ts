// Messages name the action's inputs. In a terminal, the same advice needs the command's verbs and flags.
import type { Note } from '../model/problem.js'
import type { Report } from '../report/report.js'
import { InvalidValue } from '../settings/formats.js'
import { findInputFlag } from './flags.js'
import { isVerb } from './verbs.js'

// A check has a `timeout` of its own.
const QUOTED_INPUT = /(?<!check's )`([a-z-]+)(?:: ([^`]+))?`/g
// Without backticks, a word is an input only where it cannot be an ordinary word.
const BARE_INPUT =
  /\bthe ([a-z-]+) input\b|(?<=\b(?:[Ss]et|[Rr]aise|[Ll]ower|[Ll]eave) )([a-z-]+)\b|(?<=^| )([a-z]+(?:-[a-z]+)+)(?=[ .,]|$)/g
const CODE_SPAN = /(`[^`]*`)/

export function rewordAdvice(advice: string): string {
  return advice
    .replace(QUOTED_INPUT, (text, name: string, value?: string) => {
      const commandLine = toCommandLine(name, value)
      return commandLine ? `\`${commandLine}\`` : text
    })
    .split(CODE_SPAN)
    .map((part) => (part.startsWith('`') ? part : part.replace(BARE_INPUT, rewordBareInput)))
    .join('')
}

/** Only the advice and an input's own error are changed, because other text can quote the cluster. */
export function rewordNote<T extends Note>(note: T): T {
  const [, name = ''] = /^([a-z-]+)(?::|, line) /.exec(note.message) ?? []
  // Manifests are usually arguments, not a flag.
  const isAboutFlag = !note.object && name !== 'manifests' && findInputFlag(name) !== undefined
  return {
    ...note,
    message: isAboutFlag ? `--${note.message}` : note.message,
    next: note.next && rewordAdvice(note.next),
  }
}

export function rewordReport(report: Report): Report {
  const { errors, live, candidate, leftInPlace } = report
  return {
    ...report,
    errors: errors.map(rewordNote),
    live: live && { ...live, next: live.next && rewordAdvice(live.next) },
    candidate: candidate && rewordNote(candidate),
    leftInPlace: leftInPlace?.map((left) => ({
      ...left,
      remark: left.remark && rewordAdvice(left.remark),
    })),
  }
}

function toCommandLine(name: string, value?: string): string | undefined {
  if (name === 'mode') return value && isVerb(value) ? `kube-rollout ${value}` : undefined
  const format = findInputFlag(name)?.format
  if (!format || value === undefined) return format && `--${name}`
  // `strategy: Recreate` is a Deployment's field.
  if (format.parse(value) instanceof InvalidValue) return undefined
  if (!format.toggle) return `--${name} ${value}`
  return value === 'true' ? `--${name}` : `--${name}=${value}`
}

function rewordBareInput(text: string, ...groups: unknown[]): string {
  const name = groups.find((group) => typeof group === 'string')
  return toCommandLine(name ?? '') ?? text
}
