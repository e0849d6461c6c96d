/** The password in `scheme://user:password@host`. */
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g
/**
 * The double-quoted, single-quoted or unquoted value of a field such as `password=` or `token:`.
 */
const SECRET_FIELD =
  /(?:pass|pwd|secret|token|key|auth|credential)[\w.-]{0,30}["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(?![{[])([^\s,;&]+))/gi
/** The base64-encoded `user:password` in a .dockerconfigjson. */
const REGISTRY_AUTH = /"auth"\s*:\s*"([\w+/=-]+)"/g

// Shorter lines of a file are usually just punctuation, and shorter base64 matches by coincidence.
const MIN_DERIVED_LENGTH = 4

/**
 * Returns the strings that could reveal a secret if printed: the value itself, any passwords
 * embedded in it, their encoded and escaped forms, and each line of the value.
 */
export function getSecretVariants(value: string): Set<string> {
  const plain = [value, value.trim(), ...findEmbeddedSecrets(value)].filter((text) => text.trim())
  const derived = [
    ...value.split(/[\r\n]+/).map((line) => line.trim()),
    ...[...new Set(plain)].flatMap((text) => [
      ...getBase64Variants(text),
      ...getEscapedVariants(text),
    ]),
  ]
  return new Set([...plain, ...derived.filter(({ length }) => length >= MIN_DERIVED_LENGTH)])
}

/** Finds the passwords in a connection string, a config file or registry credentials. */
function findEmbeddedSecrets(value: string): string[] {
  const urlPasswords = [...value.matchAll(URL_PASSWORD)].flatMap(([, password = '']) => [
    password,
    decodeOrKeep(password, decodeURIComponent),
  ])
  const fieldValues = [...value.matchAll(SECRET_FIELD)].map(
    ([, doubleQuoted, singleQuoted, unquoted = '']) =>
      doubleQuoted === undefined
        ? (singleQuoted ?? unquoted)
        : decodeOrKeep(doubleQuoted, (text) => JSON.parse(`"${text}"`) as string),
  )
  const registryPasswords = [...value.matchAll(REGISTRY_AUTH)].map(([, auth = '']) => {
    const userAndPassword = Buffer.from(auth, 'base64').toString()
    return userAndPassword.slice(userAndPassword.indexOf(':') + 1)
  })
  return [...urlPasswords, ...fieldValues, ...registryPasswords]
}

function decodeOrKeep(text: string, decode: (text: string) => string): string {
  try {
    return decode(text)
  } catch {
    return text
  }
}

/**
 * Base64 encodes three bytes at a time, so a value inside a longer encoded string has one of three
 * encodings, depending on its byte offset.
 */
function getBase64Variants(text: string): string[] {
  const bytes = Buffer.from(text)
  const embedded = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      // Drop the characters at each end that also depend on the surrounding bytes.
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  )
  const urlSafe = embedded.map((variant) => variant.replaceAll('+', '-').replaceAll('/', '_'))
  return [bytes.toString('base64'), ...embedded, ...urlSafe]
}

/** Returns `text` as the common JSON and URL encoders would write it. */
function getEscapedVariants(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1)
  // The round trip through a Buffer replaces lone surrogates, on which encodeURIComponent throws.
  const url = encodeURIComponent(Buffer.from(text).toString())
  const strictUrl = url.replace(/[!'()*]/g, (character) => `%${toHex(character).toUpperCase()}`)
  const escapeUnicode = (character: string): string => `\\u${toHex(character).padStart(4, '0')}`
  return [
    json,
    json.replace(/[<>&]/g, escapeUnicode), // Go's JSON encoder
    json.replace(/[^ -~]/g, escapeUnicode), // Python's JSON encoder
    url,
    strictUrl,
    strictUrl.replaceAll('%20', '+'),
  ]
}

function toHex(character: string): string {
  return character.charCodeAt(0).toString(16)
}
