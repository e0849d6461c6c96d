// Finds the parts of a value that an app may print by themselves, such as the password in a URL.
// A value can be a megabyte long, so every pattern here takes linear time.
import memoize from 'memoize'
import { type ByteString, decodeDigits, toByteTable, trimBytes } from './byte-string.js'
import {
  BACKSLASH_ESCAPES,
  PERCENT_ESCAPES,
  QUOTED_QUOTES,
  unescape,
  XML_ENTITIES,
} from './escapes.js'

const LINE = /[^\0\r\n]+/g
/** Shorter lines are usually just punctuation. */
const MIN_LINE_LENGTH = 4
/** A line that only opens a block, such as `metadata:` or `"auths": {`. */
const BLOCK_OPENER = /^"?[a-z_-]+"?: ?[[{|>]?$/i

const SECRET_NAME = String.raw`(?:pass|pw|secret|token|key|auth|credential|salt|signature)[\w.-]{0,30}`
const HAS_SECRET_NAME = new RegExp(SECRET_NAME, 'i')

/** A line such as `export NAME=value` or `name: value`. */
const ASSIGNMENT = /^[ \t]*(?:export |- )?([\w.-]{1,100})[ \t]*([:=])[ \t]*(.+)\n?/gm
const QUOTED = String.raw`"([^"\\\n]*(?:\\.[^"\\\n]*)*)"|'([^'\n]*(?:'(?:\\')?'[^'\n]*)*)'`
const STARTS_QUOTED = new RegExp(`^(?:${QUOTED})`)
/** A value that every parser reads in the same way. */
const PLAIN_VALUE = /^(["']?)([\w+/.-]{8,}={0,2})\1$/

const MIN_TOKEN_LENGTH = 16
const getAlphanumericTable = memoize(() => toByteTable(/[a-z\d]/i))

/** Secrets that can be anywhere on a line, and how to get their possible values from a match. */
const INLINE_SECRETS: [RegExp, (groups: (ByteString | undefined)[]) => ByteString[]][] = [
  // A field whose name says that it is secret.
  [
    new RegExp(
      String.raw`${SECRET_NAME}["']?[ \t]*[:=][ \t]*(?:${QUOTED}|(?![{[])(?=([^\t\n\r ]{1,200})))`,
      'gi',
    ),
    ([, doubleQuoted, singleQuoted, unquoted]) =>
      unquoted ? readUnquoted(unquoted) : readQuoted(doubleQuoted, singleQuoted),
  ],
  // The same in XML.
  [
    new RegExp(`>(?<=${SECRET_NAME}>)([^<>\n]+)</`, 'gi'),
    ([, text = '']) => [text, unescape(text, XML_ENTITIES)],
  ],
  // As in .netrc, redis.conf and an Authorization header.
  [
    /(?:password|requirepass|bearer|token) +([^\t\n\r ]+)/gi,
    ([, word = '']) => [word].filter(isDistinctive),
  ],
  // The password in `scheme://user:password@host`.
  [
    /:\/\/[^\t\n\r /:@]*:([^\t\n\r /]+)@/g,
    ([, password = '']) => [password, unescape(password, PERCENT_ESCAPES)],
  ],
  // The base64 of `user:password`, in a .dockerconfigjson or an Authorization header.
  [
    /(?:"auth"\s*:\s*"|\bBasic )([\w+/=-]{8,})/g,
    ([, encoded = '']) => [encoded, decodeDigits(encoded, 'base64').replace(/^[^:]*:/, '')],
  ],
]

type Visitor = (part: ByteString) => void

/** Visits each line of a value. A NUL ends a line, as it ends a string in C. */
export function forEachLine(value: ByteString, visit: Visitor): void {
  for (const [untrimmed] of value.matchAll(LINE)) {
    const line = trimBytes(untrimmed)
    if (line.length >= MIN_LINE_LENGTH && !BLOCK_OPENER.test(line)) visit(line)
  }
}

/** Visits the runs of letters and digits that look like generated keys, whatever their field's name. */
export function forEachRandomToken(value: ByteString, visit: Visitor): void {
  // A regular expression takes five times as long on random text. This reads each possible token
  // from its end, because any other character there rules out every start before it.
  const isAlphanumeric = getAlphanumericTable()
  const isAlphanumericAt = (offset: number): boolean =>
    isAlphanumeric[value.charCodeAt(offset)] === 1
  let start = 0
  while (start + MIN_TOKEN_LENGTH <= value.length) {
    let end = start + MIN_TOKEN_LENGTH
    let runStart = end
    while (runStart > start && isAlphanumericAt(runStart - 1)) runStart--
    if (runStart > start) {
      start = runStart
      continue
    }
    while (end < value.length && isAlphanumericAt(end)) end++
    const word = value.slice(start, end)
    if (/\d/.test(word) && /\D/.test(word)) visit(word)
    start = end + 1
  }
}

/**
 * Visits the secret values in an env, properties, INI or YAML file. Returns the file without the
 * lines that have nothing else to find, which in a large file are usually most of them.
 */
export function forEachAssignedSecret(value: ByteString, visit: Visitor): ByteString {
  // `replace` would hold all the matches in memory at once.
  let otherLines = ''
  let copiedUpTo = 0
  for (const match of value.matchAll(ASSIGNMENT)) {
    const [line, name = '', separator, rest = ''] = match
    const hasSecretName = HAS_SECRET_NAME.test(name)
    if (!hasSecretName && separator !== '=') continue
    const plain = PLAIN_VALUE.exec(rest)?.[2]
    const secrets = (plain ? [plain] : readRestOfLine(rest)).filter(
      hasSecretName ? isMoreThanSyntax : isDistinctive,
    )
    secrets.forEach(visit)
    if (!plain || secrets.length === 0) continue
    otherLines += value.slice(copiedUpTo, match.index)
    copiedUpTo = match.index + line.length
  }
  return otherLines + value.slice(copiedUpTo)
}

/** Visits the passwords in a connection string, JSON, XML or registry credentials. */
export function forEachInlineSecret(value: ByteString, visit: Visitor): void {
  for (const [pattern, read] of INLINE_SECRETS) {
    for (const match of value.matchAll(pattern)) {
      for (const secret of read(match).filter(isMoreThanSyntax)) {
        visit(secret)
        if (secret.includes('\n')) forEachLine(secret, visit)
      }
    }
  }
}

/** Parsers disagree on quotes and comments, so this returns each reading. */
function readRestOfLine(rest: ByteString): ByteString[] {
  const [, doubleQuoted, singleQuoted] = STARTS_QUOTED.exec(rest) ?? []
  const comment = rest.search(/[ \t]#/)
  return [
    rest,
    ...(comment > 0 ? [rest.slice(0, comment)] : []),
    ...readQuoted(doubleQuoted, singleQuoted),
  ]
}

function readQuoted(doubleQuoted?: ByteString, singleQuoted?: ByteString): ByteString[] {
  if (doubleQuoted?.includes('\\')) return [doubleQuoted, unescape(doubleQuoted, BACKSLASH_ESCAPES)]
  const text = doubleQuoted ?? unescape(singleQuoted ?? '', QUOTED_QUOTES)
  return text ? [text] : []
}

/** Punctuation may end the value or be part of it, so this returns each reading. */
function readUnquoted(text: ByteString): ByteString[] {
  const before = (end: RegExp): ByteString => text.split(end, 1)[0] ?? ''
  return [text, before(/[,;&]/), before(/[,;&]["']?[\w.-]+["']?[:=]|[,;]$/)]
}

/** False for YAML's `[]` and `|-`. */
function isMoreThanSyntax(text: ByteString): boolean {
  return text.length >= MIN_LINE_LENGTH || /\w/.test(text)
}

/** Whether a value is unlikely to appear in a message by chance: it is no short word or number. */
function isDistinctive(text: ByteString): boolean {
  return text.length >= 8 && !/^["']?([A-Z]?[a-z]{1,15}|[A-Z]{1,15}|\d{1,11})[.,"']?$/.test(text)
}
