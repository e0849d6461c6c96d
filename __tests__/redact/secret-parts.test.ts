import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { Redactor } from '../../src/redact/redactor.js'

function createRedactor(...values: string[]): Redactor {
  const redactor = new Redactor()
  for (const value of values) redactor.addSecret(value)
  return redactor
}

const passwords = fc.stringMatching(/^[a-z]{2}\d[!-~]{5,30}[a-z]$/)
const singleQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`

test.each<[string, (password: string) => string]>([
  ['an env file', (password) => `A=1\nDB_PASSWORD=${password}\nB=2\n`],
  ['an env file, under any name', (password) => `A=1\nSTRIPE=${password}\n`],
  ['an env file with CRLF', (password) => `A=1\r\nPW=${password}\r\n`],
  ['an env file with a comment', (password) => `PASS=${password} # rotated in May\n`],
  ['a shell script', (password) => `export TOKEN=${singleQuoted(password)}\n`],
  ['double quotes', (password) => `API_KEY=${JSON.stringify(password)}\n`],
  ['an INI file', (password) => `[db]\npassword = ${password}\n`],
  ['YAML', (password) => `db:\n  password: ${password}\n`],
  ['JSON', (password) => JSON.stringify({ db: { password, port: 5432 } })],
  ['a command line', (password) => `migrate --password=${password} --verbose`],
  ['a URL', (password) => `redis://:${encodeURIComponent(password)}@cache:6379`],
  [
    'XML',
    (password) =>
      `<password>${password.replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`)}</password>`,
  ],
  ['.netrc', (password) => `machine example.test login ci password ${password}\n`],
  ['a bearer header', (password) => `Bearer ${password}`],
  ['a basic header', (password) => `Basic ${btoa(`ci:${password}`)}`],
])('a password with punctuation in %s is redacted when it is printed alone', (_, toFile) => {
  fc.assert(
    fc.property(passwords, (password) => {
      expect(createRedactor(toFile(password)).redactText(`no ${password} here`)).toBe('no *** here')
    }),
    { seed: 1, numRuns: 60 },
  )
})

test.each([
  ['a value up to its NUL', 'hunter2\0', 'no hunter2.', 'no ***.'],
  ['a short password in shell quotes', "PW='a'\\''bc'\n", "no a'bc.", 'no ***.'],
  ['a short password in YAML quotes', "pw: 'a''bc'\n", "no a'bc.", 'no ***.'],
  ['a password with spaces', 'PASSWORD=my dog, Rex\n', 'no my dog, Rex.', 'no ***.'],
  ['a password with a semicolon', 'Host=db;Password=ab;cd&ef;Ssl=true', 'no ab;cd&ef.', 'no ***.'],
  [
    'the token in a URL',
    'https://hooks.test/T01/a1b2c3d4e5f6g7h8i9',
    'no a1b2c3d4e5f6g7h8i9',
    'no ***',
  ],
  ['the start of a token', 'ghp_a1b2c3d4e5f6g7h8i9j0k1l2m3', 'ghp_a1b2c3d4e5f6g7h8i…', 'ghp_***…'],
  ['a line of a key in JSON', '{"private_key":"MIIE+vQ\\nkqhk/iG9\\n"}', 'no kqhk/iG9', 'no ***'],
  ['a value whose spaces were collapsed', 'correct\t horse', 'no correct horse', 'no ***'],
  ['a value, but not its line break', 'correct-horse\n', 'correct-horse\nnext', '***\nnext'],
])('redacts %s', (_, value, text, expected) => {
  expect(createRedactor(value).redactText(text)).toBe(expected)
})

test('each part of a large file is redacted, and a password that is registered after it', () => {
  const lines = Array.from({ length: 9000 }, (_, n) => `TOKEN_${n}=value-${n}-end\nline ${n} of it`)
  const redactor = createRedactor(lines.join('\n'), 'correct-horse')
  expect(redactor.redactText('value-0-end, line 8999 of it, value-9000-end, correct-horse')).toBe(
    '***, ***, value-9000-end, ***',
  )
})

test('ordinary messages stay readable beside ordinary Secrets', () => {
  const redactor = createRedactor(
    ...['deployment', 'service', 'production', 'there', 'true', '80', 'app'],
    'NODE_ENV=production\nAPP_NAME=checkout\nPORT=8080\nDB_PASSWORD=correct-horse\n',
    'metadata:\n  image: ghcr.io/acme/web\nauth:\n  keys: []\n# the password for the database\n',
    'postgres://app:correct-horse@db.shop.svc.cluster.local:5432/shop',
  )
  const message = [
    'deployment "checkout" in production: the replicas of service web are not ready on port 8080',
    'metadata: image ghcr.io/acme/web@sha256:9f86d081884c7d659a2feaa0c55ad015 not found, args: []',
    'dial tcp db.shop.svc.cluster.local: connection refused for the app, so ready is not true',
  ].join('\n')
  expect(redactor.redactText(message)).toBe(message)
})

test('text without a secret is never changed', () => {
  const redactor = createRedactor('correct-horse', 'x9', 'q7z', '4711-pin')
  const texts = fc.oneof(
    fc.lorem({ maxCount: 200 }),
    fc.base64String({ minLength: 500, maxLength: 900 }),
    fc.json(),
  )
  fc.assert(
    fc.property(texts, (text) => {
      fc.pre(!/x9|q7z/.test(text))
      expect(redactor.redactOutput(text)).toBe(text)
    }),
    { seed: 1, numRuns: 60 },
  )
})
