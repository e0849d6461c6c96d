const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g
const SECRET_FIELD =
  /(?:pass|pwd|secret|token|key|auth|credential)[\w.-]{0,30}["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(?![{[])([^\s,;&]+))/gi
// `user:password` in base64, as a .dockerconfigjson holds it.
const REGISTRY_AUTH = /"auth"\s*:\s*"([\w+/=-]+)"/g

// A shorter line of a file is its punctuation, and shorter base64 turns up by chance.
const SHORTEST_FRAGMENT = 4

/** Every way in which a secret value, or the part of it that matters, is likely to be printed. */
export function formsOf(value: string): Set<string> {
  const whole = [value, value.trim(), ...secretsWithin(value)].filter((text) => text.trim())
  const fragments = [
    ...value.split(/[\r\n]+/).map((line) => line.trim()),
    ...[...new Set(whole)].flatMap((text) => [...base64Forms(text), ...escapedForms(text)]),
  ]
  return new Set([...whole, ...fragments.filter(({ length }) => length >= SHORTEST_FRAGMENT)])
}

/** The passwords in a connection string, a config file or a registry login. */
function secretsWithin(value: string): string[] {
  const passwords = [...value.matchAll(URL_PASSWORD)].flatMap(([, password = '']) => [
    password,
    decoded(password, decodeURIComponent),
  ])
  const fields = [...value.matchAll(SECRET_FIELD)].map(([, json, quoted, bare = '']) =>
    json === undefined
      ? (quoted ?? bare)
      : decoded(json, (text) => JSON.parse(`"${text}"`) as string),
  )
  const logins = [...value.matchAll(REGISTRY_AUTH)].map(([, auth = '']) => {
    const login = Buffer.from(auth, 'base64').toString()
    return login.slice(login.indexOf(':') + 1)
  })
  return [...passwords, ...fields, ...logins]
}

function decoded(text: string, decode: (text: string) => string): string {
  try {
    return decode(text)
  } catch {
    return text
  }
}

/** Inside longer base64, a value is spelt in one of three ways, by the bytes that come before it. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text)
  const inner = [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString('base64')
      // The characters at either end also hold bits of the neighbours.
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  )
  const urlSafe = inner.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))
  return [bytes.toString('base64'), ...inner, ...urlSafe]
}

function escapedForms(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1)
  // By way of bytes, as half a surrogate pair would throw.
  const url = encodeURIComponent(Buffer.from(text).toString())
  const strictUrl = url.replace(/[!'()*]/g, (character) => `%${hex(character).toUpperCase()}`)
  const unicode = (character: string): string => `\\u${hex(character).padStart(4, '0')}`
  return [
    json,
    json.replace(/[<>&]/g, unicode), // Go
    json.replace(/[^ -~]/g, unicode), // Python
    url,
    strictUrl,
    strictUrl.replaceAll('%20', '+'),
  ]
}

function hex(character: string): string {
  return character.charCodeAt(0).toString(16)
}
