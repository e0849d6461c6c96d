// Finds the parts of a value that an app may print by themselves, such as the password in a URL.
// A value can be a megabyte long, so every pattern here takes linear time.
import { type ByteString, decodeDigits, trimBytes } from './byte-string.js'
import { BACKSLASH_ESCAPES, PERCENT_ESCAPES, unescape, XML_ENTITIES } from './escapes.js'

const LINE = /[^\0\r\n]+/g
/** Shorter lines are usually just punctuation. */
const MIN_LINE_LENGTH = 4
/** A line that only opens a block, such as `metadata:` or `"auths": {`. */
const BLOCK_OPENER = /^"?[a-z_-]+"?: ?[[{|>]?$/i

const SECRET_NAME = String.raw`(?:pass|pw|secret|token|key|auth|credential|salt|signature)[\w.-]{0,30}`
const HAS_SECRET_NAME = new RegExp(SECRET_NAME, 'i')

/** A line such as `export NAME=value` or `name: value`. */
const ASSIGNMENT = /^[ \t]*(?:export |- )?([\w.-]{1,100})[ \t]*([:=])[ \t]*(.+)/gm
const QUOTED = String.raw`"([^"\\\n]*(?:\\.[^"\\\n]*)*)"|'([^'\n]*)'`
const STARTS_QUOTED = new RegExp(`^(?:${QUOTED})`)
/** The start of a field, anywhere on a line, whose name says that it is secret. */
const SECRET_FIELD = new RegExp(
  String.raw`${SECRET_NAME}["']?[ \t]*[:=][ \t]*(?:${QUOTED}|(?![{[])(?=([^\t\n\r ]{1,200})))`,
  'gi',
)
const SECRET_ELEMENT = new RegExp(`${SECRET_NAME}>([^<\n]+)</`, 'gi')
/** As in .netrc, redis.conf and an Authorization header. */
const SECRET_AFTER_WORD = /(?:password|requirepass|bearer|token) +([^\t\n\r ]+)/gi
/** The password in `scheme://user:password@host`. */
const URL_PASSWORD = /:\/\/[^\t\n\r /:@]*:([^\t\n\r /]+)@/g
/** The base64 of `user:password`, in a .dockerconfigjson or an Authorization header. */
const BASIC_AUTH = /(?:"auth"[ \t]*:[ \t]*"|\bBasic )([\w+/=-]{8,})/g

/** Yields each line of a value that has several. A NUL ends a line, as it ends a string in C. */
export function* findLines(value: ByteString): Generator<ByteString> {
  for (const [untrimmed] of value.matchAll(LINE)) {
    const line = trimBytes(untrimmed)
    const isPart = line.length >= MIN_LINE_LENGTH && line.length < value.length
    if (isPart && !BLOCK_OPENER.test(line)) yield line
  }
}

/** Yields the runs of letters and digits that look like generated keys, whatever their field's name. */
export function* findRandomTokens(value: ByteString): Generator<ByteString> {
  for (const [token] of value.matchAll(/(?<![A-Za-z\d])[A-Za-z\d]{16,}/g)) {
    if (/\d/.test(token) && /\D/.test(token)) yield token
  }
}

/** Yields the passwords in a connection string, a configuration file or registry credentials. */
export function* findEmbeddedSecrets(value: ByteString): Generator<ByteString> {
  for (const secret of findCandidates(value)) {
    // This leaves out YAML's `[]` and `|-`.
    if (secret.length >= MIN_LINE_LENGTH || /\w/.test(secret)) yield* withLines(secret)
  }
}

function* findCandidates(value: ByteString): Generator<ByteString> {
  for (const [, name = '', separator, rest = ''] of value.matchAll(ASSIGNMENT)) {
    if (HAS_SECRET_NAME.test(name)) yield* readRestOfLine(rest)
    else if (separator === '=') yield* readRestOfLine(rest).filter(isDistinctive)
  }
  for (const [, doubleQuoted, singleQuoted, unquoted] of value.matchAll(SECRET_FIELD)) {
    yield* unquoted ? readUnquoted(unquoted) : readQuoted(doubleQuoted, singleQuoted)
  }
  for (const [, text = ''] of value.matchAll(SECRET_ELEMENT)) {
    yield* new Set([text, unescape(text, XML_ENTITIES)])
  }
  for (const [, word = ''] of value.matchAll(SECRET_AFTER_WORD)) {
    if (isDistinctive(word)) yield word
  }
  for (const [, password = ''] of value.matchAll(URL_PASSWORD)) {
    yield* new Set([password, unescape(password, PERCENT_ESCAPES)])
  }
  for (const [, encoded = ''] of value.matchAll(BASIC_AUTH)) {
    const userAndPassword = decodeDigits(encoded, 'base64')
    yield* [encoded, userAndPassword.slice(userAndPassword.indexOf(':') + 1)]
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
  const text = doubleQuoted ?? singleQuoted
  return text ? [text] : []
}

/** Punctuation may end the value or be part of it, so it can end at the first, or at the next field. */
function readUnquoted(text: ByteString): Set<ByteString> {
  const before = (end: RegExp): ByteString => text.split(end, 1)[0] ?? ''
  return new Set([before(/[,;&]/), before(/[,;&]["']?[\w.-]+["']?[:=]|[,;]$/)])
}

function withLines(secret: ByteString): ByteString[] {
  return secret.includes('\n') ? [secret, ...findLines(secret)] : [secret]
}

/** Whether a value is unlikely to appear in a message by chance: it is no short word or number. */
function isDistinctive(text: ByteString): boolean {
  return text.length >= 8 && !/^["']?([A-Z]?[a-z]{1,15}|[A-Z]{1,15}|\d{1,11})[.,"']?$/.test(text)
}
