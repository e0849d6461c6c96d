import { type Problem, ProblemError } from '../model/problem.js'
import { checkCombinations } from './combinations.js'
import { InvalidValue } from './formats.js'
import { INPUTS, type NamedInput } from './inputs.js'
import type { Settings } from './settings.js'

/** Returns an input's text. For a list it may return the items instead, which are not split or trimmed. */
export type InputReader = (name: string) => string | string[] | undefined

const MAX_QUOTE_LENGTH = 80

/** Parses every input and fills in defaults. Throws one `ProblemError` that lists all invalid inputs. */
export function parseSettings(read: InputReader): Settings {
  const problems: Problem[] = []
  const settings: Partial<Record<keyof Settings, unknown>> = {}
  const given = new Set<keyof Settings>()

  for (const input of INPUTS) {
    const texts = splitValues(input, read(input.name) ?? '')
    if (texts.length > 0) given.add(input.key)
    else if (input.default) texts.push(input.default)

    const values = texts.flatMap((text, index) => {
      const value = input.format.parse(text)
      if (!(value instanceof InvalidValue)) return [value]
      const subject = input.format.sensitive ? `entry ${index + 1}` : quoteStart(text)
      const message = `${input.name}: ${subject} ${value.message}`
      problems.push({ reason: 'InvalidInput', message, next: value.next })
      return []
    })
    if (input.list) settings[input.key] = values
    else if (values.length > 0) settings[input.key] = values[0]
  }

  problems.push(...checkCombinations(settings as Partial<Settings>, given))
  if (problems.length > 0) throw new ProblemError(problems)
  return settings as Settings
}

function splitValues(input: NamedInput, raw: string | string[]): string[] {
  if (Array.isArray(raw)) return raw.filter(Boolean)
  const parseItem = input.format.verbatim ? parseVerbatimItem : parseListItem
  const texts = input.list ? raw.split(/\r\n?|\n/).map(parseItem) : [raw.trim()]
  return texts.filter(Boolean)
}

/**
 * Strips a leading dash, quotes and a comment from one line of a list. An action input cannot be a
 * YAML list, but users often write YAML list syntax inside the string.
 */
function parseListItem(line: string): string {
  const item = line.trim().replace(/^-\s+/, '')
  return /^(["'])(.*?)\1(\s+#.*)?$/.exec(item)?.[2] ?? item.replace(/(^|\s)#.*/, '').trim()
}

function parseVerbatimItem(line: string): string {
  const item = line.trim().replace(/^-\s+/, '')
  return item.startsWith('#') ? '' : (/^(["'])(.*)\1$/.exec(item)?.[2] ?? item)
}

/** Quotes only the start of the text, because a long value may be a credential in the wrong input. */
function quoteStart(text: string): string {
  const [start = ''] = text.slice(0, MAX_QUOTE_LENGTH).split(/[\r\n]/)
  return JSON.stringify(start === text ? text : `${start}…`)
}
