// Imitates the encoders through which a secret can reach a log. Each takes the value's bytes.
import { isUtf8 } from 'node:buffer'
import { dump, type DumpOptions } from 'js-yaml'

export type Encoder = (value: Buffer) => string

const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0')
const codeOf = (character: string): number => character.codePointAt(0) ?? 0
const isPrintable = (character: string): boolean =>
  /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]$/u.test(character)
const wrap = (text: string, width: number, separator = '\n'): string =>
  text.match(new RegExp(`.{1,${width}}`, 'g'))?.join(separator) ?? ''

/** Splits a value into its characters, and a number for each byte that is not UTF-8, as Go does. */
function toRunes(value: Buffer): (string | number)[] {
  const runes: (string | number)[] = []
  for (let start = 0; start < value.length;) {
    const rune = [1, 2, 3, 4].map((length) => value.subarray(start, start + length)).find(isUtf8)
    runes.push(rune?.toString() ?? value[start])
    start += rune?.length ?? 1
  }
  return runes
}

const C_ESCAPES = new Map([...'\x07\b\f\n\r\t\v\\'].map((c, i) => [c, `\\${'abfnrtv\\'[i]}`]))
const PYTHON_ESCAPES = new Map([...'\n\r\t\\'].map((c, i) => [c, `\\${'nrt\\'[i]}`]))

function escapeCodePoint(code: number, firstLongCode: number): string {
  if (code < firstLongCode) return `\\x${hex(code, 2)}`
  return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`
}

function goQuote(value: Buffer, isKept = isPrintable): string {
  const escaped = toRunes(value).map((rune) => {
    if (typeof rune === 'number') return `\\x${hex(rune, 2)}`
    if (rune === '"') return '\\"'
    return C_ESCAPES.get(rune) ?? (isKept(rune) ? rune : escapeCodePoint(codeOf(rune), 0x80))
  })
  return `"${escaped.join('')}"`
}

function goJson(value: Buffer): string {
  const escaped = toRunes(value).map((rune) => {
    if (typeof rune === 'number') return '\\ufffd'
    return /[<>&\u2028\u2029]/.test(rune)
      ? `\\u${hex(codeOf(rune), 4)}`
      : JSON.stringify(rune).slice(1, -1)
  })
  return `"${escaped.join('')}"`
}

function pythonRepr(text: string, isKept: (character: string) => boolean): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'"
  const escaped = [...text].map((c) => {
    if (c === quote) return `\\${c}`
    return PYTHON_ESCAPES.get(c) ?? (isKept(c) ? c : escapeCodePoint(codeOf(c), 0x100))
  })
  return quote + escaped.join('') + quote
}

function bashAnsiC(value: Buffer): string {
  const escaped = [...value.toString('latin1')].map((c) => {
    if (c === "'") return "\\'"
    if (c === '\x1b') return '\\E'
    return C_ESCAPES.get(c) ?? (isAscii(c) ? c : `\\${codeOf(c).toString(8).padStart(3, '0')}`)
  })
  return `$'${escaped.join('')}'`
}

function hexDump(value: Buffer, format: (offset: string, bytes: string[], text: string) => string) {
  const lines = value.toString('latin1').match(/[^]{1,16}/g) ?? []
  return lines
    .map((line, index) =>
      format(
        hex(index * 16, 8),
        [...line].map((c) => hex(codeOf(c), 2)),
        line.replace(/[^ -~]/g, '.'),
      ),
    )
    .join('\n')
}

const isAscii = (character: string): boolean => /^[ -~]$/.test(character)
const percent = (value: Buffer): string =>
  value.toString('latin1').replace(/[^\w.~-]/g, (c) => `%${hex(codeOf(c), 2).toUpperCase()}`)
const json: Encoder = (value) => JSON.stringify(value.toString())
const base64: Encoder = (value) => value.toString('base64')
const posixQuote: Encoder = (value) => `'${value.toString().replaceAll("'", "'\\''")}'`
const yaml =
  (options: DumpOptions): Encoder =>
  (value) =>
    dump({ _: { _: value.toString() } }, options)

/** These keep every byte, so they also work on binary values. */
export const BYTE_ENCODERS: Record<string, Encoder> = {
  'Go %q': (value) => goQuote(value),
  'Go %+q': (value) => goQuote(value, isAscii),
  'Go %v of bytes': (value) => `[${value.join(' ')}]`,
  'Go %#v of bytes': (value) => `[]byte{${[...value].map((b) => `0x${hex(b, 1)}`).join(', ')}}`,
  'Java bytes': (value) => `[${new Int8Array(value).join(', ')}]`,
  'JSON of a Buffer': (value) => JSON.stringify(value),
  'Python repr of bytes': (value) => `b${pythonRepr(value.toString('latin1'), isAscii)}`,
  "bash $'…'": bashAnsiC,
  URL: percent,
  'URL query': (value) => percent(value).replaceAll('%20', '+'),
  hex: (value) => value.toString('hex'),
  'upper-case hex with colons': (value) => wrap(value.toString('hex').toUpperCase(), 2, ':'),
  'wrapped hex': (value) => wrap(value.toString('hex'), 60),
  xxd: (value) =>
    hexDump(
      value,
      (at, bytes, text) => `${at}: ${wrap(bytes.join(''), 4, ' ').padEnd(39)}  ${text}`,
    ),
  'hexdump -C': (value) =>
    hexDump(
      value,
      (at, bytes, text) => `${at}  ${wrap(bytes.join(' '), 24, ' ').padEnd(48)}  |${text}|`,
    ),
  base64,
  base64url: (value) => value.toString('base64url'),
  'base64 wrapped at 76': (value) => wrap(base64(value), 76),
  'base64 wrapped at 10, indented, with CRLF': (value) => wrap(base64(value), 10, '\r\n  '),
  'base64 with spaces for line breaks': (value) => wrap(base64(value), 64, ' '),
}

/** These replace the bytes that are not UTF-8. */
export const TEXT_ENCODERS: Record<string, Encoder> = {
  'plain text': (value) => value.toString(),
  'JavaScript JSON': json,
  'Go JSON': goJson,
  'Python JSON': (value) => json(value).replace(/[^ -~]/g, (c) => `\\u${hex(codeOf(c), 4)}`),
  'PHP JSON': (value) => json(value).replaceAll('/', '\\/'),
  'Python repr': (value) => pythonRepr(value.toString(), isPrintable),
  'Python ascii': (value) => pythonRepr(value.toString(), isAscii),
  encodeURIComponent: (value) => encodeURIComponent(value.toString()),
  'HTML with numbers': (value) => value.toString().replace(/[<>&"'+]/g, (c) => `&#${codeOf(c)};`),
  'HTML with names': (value) =>
    value
      .toString()
      .replace(/[&<>"']/g, (c) => `&${['amp', 'lt', 'gt', 'quot', '#x27'][`&<>"'`.indexOf(c)]};`),
  'POSIX single quotes': posixQuote,
  "Python's shlex.quote": (value) => `'${value.toString().replaceAll("'", `'"'"'`)}'`,
  'shell double quotes': (value) => `"${value.toString().replace(/["$`\\]/g, '\\$&')}"`,
  'bash %q': (value) => value.toString().replace(/[ !"#$&'()*,;<>?[\\\]^`{|}]/g, '\\$&'),
  'YAML plain or literal': yaml({ lineWidth: -1 }),
  'YAML folded': yaml({ lineWidth: 20 }),
  'YAML single-quoted': yaml({ forceQuotes: true, quotingType: "'" }),
  'YAML double-quoted': yaml({ forceQuotes: true, quotingType: '"' }),
  'YAML flow': yaml({ flowLevel: 0 }),
}

const ENCODERS = { ...BYTE_ENCODERS, ...TEXT_ENCODERS }

/** Applies the named encoders in order. */
export function chain(...names: string[]): Encoder {
  return (value) =>
    names.reduce((bytes, name) => Buffer.from(ENCODERS[name](bytes)), value).toString()
}
