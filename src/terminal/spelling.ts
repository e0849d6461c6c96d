// Messages name the action's inputs. In a terminal, the same advice needs the command's verbs and flags.
import type { Note } from '../model/problem.js'
import type { Report } from '../report/report.js'
import { InvalidValue } from '../settings/formats.js'
import { INPUT_FLAGS, VERBS } from './verbs.js'

const FLAGS = new Map(INPUT_FLAGS.map((flag) => [flag.name, flag]))

// A check has a `timeout` of its own.
const QUOTED_INPUT = /(?<!check's )`([a-z-]+)(?:: ([^`]+))?`/g
// Without backticks, a word is an input only where it cannot be an ordinary word.
const BARE_INPUT =
  /\bthe ([a-z-]+) input\b|(?<=\b(?:[Ss]et|[Rr]aise|[Ll]ower|[Ll]eave) )([a-z-]+)\b|(?<=^| )([a-z]+(?:-[a-z]+)+)(?=[ .,]|$)/g
const CODE_SPAN = /(`[^`]*`)/

export function respellAdvice(advice: string): string {
  return advice
    .replace(QUOTED_INPUT, (text, name: string, value?: string) => {
      const spelling = spell(name, value)
      return spelling ? `\`${spelling}\`` : text
    })
    .split(CODE_SPAN)
    .map((part) => (part.startsWith('`') ? part : part.replace(BARE_INPUT, respellBareInput)))
    .join('')
}

/** Only the advice and an input's own error are changed, because other text can quote the cluster. */
export function respellNote<T extends Note>(note: T): T {
  const [, name = ''] = /^([a-z-]+)(?::|, line) /.exec(note.message) ?? []
  // Manifests are usually arguments, not a flag.
  const isAboutFlag = !note.object && name !== 'manifests' && FLAGS.has(name)
  return {
    ...note,
    message: isAboutFlag ? `--${note.message}` : note.message,
    next: note.next && respellAdvice(note.next),
  }
}

export function respellReport(report: Report): Report {
  const { errors, live, candidate, leftInPlace } = report
  return {
    ...report,
    errors: errors.map(respellNote),
    live: live && { ...live, next: live.next && respellAdvice(live.next) },
    candidate: candidate && respellNote(candidate),
    leftInPlace: leftInPlace?.map((left) => ({
      ...left,
      remark: left.remark && respellAdvice(left.remark),
    })),
  }
}

function spell(name: string, value?: string): string | undefined {
  if (name === 'mode') return value && value in VERBS ? `kube-rollout ${value}` : undefined
  const format = FLAGS.get(name)?.format
  if (!format || value === undefined) return format && `--${name}`
  // `strategy: Recreate` is a Deployment's field.
  if (format.parse(value) instanceof InvalidValue) return undefined
  if (!format.toggle) return `--${name} ${value}`
  return value === 'true' ? `--${name}` : `--${name}=${value}`
}

function respellBareInput(text: string, ...groups: unknown[]): string {
  const name = groups.find((group) => typeof group === 'string')
  return spell(name ?? '') ?? text
}
