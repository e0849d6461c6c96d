// The contents of large Secrets. Each function returns a new random value of about `size` bytes.
import { randomBytes } from 'node:crypto'

export const SECRET_VALUES = {
  /** A keystore. It cannot be compressed. */
  binary: (size) => randomBytes(size),
  /** An env file with about 25,000 lines, each of which has a password. */
  lines: (size) => repeat(size, (index) => `PASSWORD_${index}=${randomWord()}\n`).join(''),
  /** One line of JSON with about 13,000 accounts. */
  json: (size) =>
    `[${repeat(
      size - 2,
      (id) => `${JSON.stringify({ id, user: randomWord(), token: randomWord() })},`,
    )
      .join('')
      .slice(0, -1)}]`,
}

/** Text is written as a block in `stringData`, which is the slowest form to parse. */
export function secretManifest(name, value) {
  const head = `---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\n`
  return typeof value === 'string'
    ? `${head}stringData:\n  value: |\n${value.trimEnd().replace(/^/gm, '    ')}\n`
    : `${head}data:\n  value: ${value.toString('base64')}\n`
}

function repeat(size, build) {
  const parts = []
  for (let length = 0; length < size; length += parts.at(-1).length) parts.push(build(parts.length))
  return parts
}

function randomWord() {
  return randomBytes(15).toString('base64url')
}
