import { validateHeaderName, validateHeaderValue } from 'node:http'
import { findLine } from '../../manifests/parse/lines.js'
import { type CelScope, evaluateExpression, findExpressionError } from '../../model/cel.js'
import { isMap, type JsonMap } from '../../model/json.js'
import type { LineTree } from '../../model/manifest.js'
import type { Problem } from '../../model/problem.js'
import { InvalidValue, type ValueFormat } from '../../settings/formats.js'
import { type Check, describeMistake } from '../core/check.js'

const MATCHES_CALL = /\.matches\(\s*r?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*\)/gi

/**
 * Reads the keys of one check as the user wrote it. A method returns undefined if its key is missing
 * or invalid, and adds each mistake to `problems`. No problem quotes a value, which may be a credential.
 */
export class CheckFields {
  readonly problems: Problem[] = []
  readonly values: JsonMap
  readonly source: Pick<Check, 'file' | 'lines'>

  constructor(entry: unknown, tree: LineTree, file?: string) {
    this.values = isMap(entry) ? entry : {}
    const lines = Object.keys(this.values).map((key) => [key, findLine(tree, [key])] as const)
    const firstLine = lines.length === 0 && { line: findLine(tree, []) }
    this.source = { file, lines: { ...Object.fromEntries(lines), ...firstLine } }
  }

  has(key: string): boolean {
    return Object.hasOwn(this.values, key)
  }

  reject(key: string | undefined, message: string, next: string): void {
    const mistake = describeMistake(this.source, key, message)
    this.problems.push({ reason: 'InvalidInput', ...mistake, next })
  }

  parse<Value>(key: string, format: Pick<ValueFormat<Value>, 'parse'>): Value | undefined {
    if (!this.has(key)) return undefined
    const text = requireText(this.values[key])
    const value = text instanceof InvalidValue ? text : format.parse(text)
    if (!(value instanceof InvalidValue)) return value
    this.reject(key, `${key} ${value.message}`, value.next)
    return undefined
  }

  text(key: string): string | undefined {
    return this.parse(key, { parse: (text) => text })
  }

  url(key: string): URL | undefined {
    const next = 'write a whole URL without spaces, such as http://web:8080/cart.'
    const parse = (text: string): URL | InvalidValue =>
      /^https?:\/\/\S+$/i.test(text) && URL.canParse(text)
        ? new URL(text)
        : new InvalidValue('is not an http or https URL', next)
    return this.parse(key, { parse })
  }

  expression(key: string, scope: CelScope): string | undefined {
    const parse = (text: string): string | InvalidValue => {
      const error = findExpressionError(scope, text)
      if (error) return new InvalidValue(`is not valid CEL: ${error}`, 'correct the expression.')
      if (!hasInvalidPattern(scope, text)) return text
      const next = "use JavaScript's syntax. Instead of (?i), call lowerAscii() on the text."
      return new InvalidValue('has an invalid regular expression', next)
    }
    return this.parse(key, { parse })
  }

  /** Returns the headers by their lower-case names. */
  headers(key: string): Record<string, string> {
    const headers = this.values[key] ?? {}
    if (!isMap(headers)) {
      this.reject(key, `${key} must be a map`, 'write `Name: value` on each line, with no dash.')
      return {}
    }
    const entries = Object.entries(headers).map(([name, value], index) => {
      const text = toText(value)?.trim() ?? ''
      if (!isValidHeader(name, text)) {
        const next =
          'give it a plain name, and one line of text as its value. Check that any secret in it is set.'
        this.reject(key, `header ${index + 1} is empty or invalid`, next)
      }
      return [name.toLowerCase(), text] as const
    })
    return Object.fromEntries(entries)
  }
}

/** CEL compiles a pattern only when it is used, so a mistake would look like a fault of the app. */
function hasInvalidPattern(scope: CelScope, expression: string): boolean {
  return [...expression.matchAll(MATCHES_CALL)].some(([call]) => {
    const result = evaluateExpression(scope, `""${call}`, {})
    return 'error' in result && result.error.startsWith('Invalid regular expression')
  })
}

function requireText(value: unknown): string | InvalidValue {
  const text = toText(value ?? '')?.trim()
  if (text === undefined) return new InvalidValue('must be text', 'put the value in quotes.')
  // An unset variable or secret in a workflow leaves an empty value.
  return text || new InvalidValue('is empty', 'give it a value, or remove the key.')
}

function toText(value: unknown): string | undefined {
  if (typeof value === 'string') return value
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined
}

function isValidHeader(name: string, value: string): boolean {
  try {
    validateHeaderName(name)
    validateHeaderValue(name, value)
    return !/^(bearer|basic)?$/i.test(value)
  } catch {
    return false
  }
}
