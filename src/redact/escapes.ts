// The ways in which encoders replace single characters. Each rule undoes one family of them.
import { type ByteString, decodeDigits, decodeUtf8, encodeUtf8 } from './byte-string.js'

export interface EscapeRule {
  /** Matches one escape. It is global, and has no capturing groups. */
  pattern: RegExp
  decode: (escape: ByteString) => ByteString
}

export function unescape(text: ByteString, { pattern, decode }: EscapeRule): ByteString {
  return text.replace(pattern, decode)
}

const BACKSLASH_ESCAPE =
  /\\(?:u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]{1,6}\}|U[\da-fA-F]{8}|x[\da-fA-F]{2}|[0-3][0-7]{2}|[^])/g

const CONTROL_CHARACTERS: Record<string, string> = {
  ...{ 0: '\0', a: '\x07', b: '\b', e: '\x1b', E: '\x1b' },
  ...{ f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' },
  // Only YAML has these.
  ...{ N: '\x85', _: '\xa0', L: '\u2028', P: '\u2029' },
}

/** As in JSON, Go, C, bash and Python's bytes, where `\xe9` and `\351` are one byte. */
export const BACKSLASH_ESCAPES: EscapeRule = {
  pattern: BACKSLASH_ESCAPE,
  decode(escape) {
    if (/^\\x../.test(escape)) return decodeDigits(escape.slice(2), 'hex')
    if (/^\\\d{3}/.test(escape)) return String.fromCharCode(parseInt(escape.slice(1), 8))
    return decodeCharacterEscape(escape)
  },
}

/** As in YAML, JavaScript and Python's strings, where `\xe9` is a character and `\012` is three. */
export const BACKSLASH_CHARACTER_ESCAPES: EscapeRule = {
  pattern: BACKSLASH_ESCAPE,
  decode: decodeCharacterEscape,
}

function decodeCharacterEscape(escape: ByteString): ByteString {
  const letter = escape.charAt(1)
  if (escape.length > 2 && 'xuU'.includes(letter)) {
    const codes = (escape.match(/[\da-f]+/gi) ?? []).map((digits) => parseInt(digits, 16))
    return encodeCodePoints(codes)
  }
  const control = CONTROL_CHARACTERS[letter]
  return (control ? encodeUtf8(control) : letter) + escape.slice(2)
}

export const PERCENT_ESCAPES: EscapeRule = {
  pattern: /%[\da-f]{2}/gi,
  decode: (escape) => decodeDigits(escape.slice(1), 'hex'),
}

/** As in a query string, where `+` is a space. */
export const FORM_ESCAPES: EscapeRule = {
  pattern: /%[\da-f]{2}|\+/gi,
  decode: (escape) => (escape === '+' ? ' ' : PERCENT_ESCAPES.decode(escape)),
}

const NAMED_ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }

export const XML_ENTITIES: EscapeRule = {
  pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,7}|#[xX][\da-fA-F]{1,6});/g,
  decode(entity) {
    const name = entity.slice(1, -1)
    return NAMED_ENTITIES[name] ?? encodeCodePoints([Number(name.replace('#', '0'))])
  },
}

/** A single quote inside single quotes, as shells, YAML and SQL write it. */
export const QUOTED_QUOTES: EscapeRule = {
  pattern: /'\\''|'"'"'|''/g,
  decode: () => "'",
}

/** Colour codes and zero-width characters, which a reader does not see. */
export const INVISIBLE_CHARACTERS: EscapeRule = {
  // eslint-disable-next-line no-control-regex -- A colour code starts with ESC.
  pattern: /\x1b\[[\d;]*[A-Za-z]|\xc2\xad|[\xe2\xef][\x80\x81\xb8\xbb][\x80-\xbf]/g,
  decode: (bytes) =>
    bytes.startsWith('\x1b') || /\p{Default_Ignorable_Code_Point}/u.test(decodeUtf8(bytes))
      ? ''
      : bytes,
}

/** A list of bytes as numbers: `[104 105]` in Go, `[104, -23]` in Java, `{0x68, 0x9}` in Go's `%#v`. */
export const BYTE_LISTS: EscapeRule = {
  pattern: /(?:0x[\da-f]{1,2}|-?\b\d{1,3})\b(?:,?[ \n]{1,20}(?=[-\d])|,(?=[-\d])|(?=\s?[\]})]))/g,
  decode: (item) => String.fromCharCode(parseInt(item) & 0xff),
}

/** A line of `xxd`, `hexdump -C` or Go's `hex.Dump`, with its offset and its column of text. */
export const HEX_DUMP_LINES: EscapeRule = {
  pattern: /\b[\da-f]{8}(?:: (?:[\da-f]{2,4} ){1,8} | {2}(?:[\da-f]{2} {1,2}){1,16} *\|).*\n?/g,
  decode(line) {
    const [digits = ''] = line.slice(10).split(line.charAt(8) === ':' ? '  ' : '|', 1)
    return decodeDigits(digits.replaceAll(' ', ''), 'hex')
  },
}

function encodeCodePoints(codes: number[]): ByteString {
  const [first = 0] = codes
  // Python holds a byte that is not UTF-8 as a lone surrogate.
  if (first >= 0xdc80 && first <= 0xdcff) return String.fromCharCode(first & 0xff)
  return first > 0x10ffff ? '' : encodeUtf8(String.fromCodePoint(...codes))
}
