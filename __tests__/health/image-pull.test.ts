import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { classifyPullError } from '../../src/health/findings/image-pull.js'
import { IMAGE, pullError } from './fixtures.js'
import { formatImage, type ImageName, pullErrorsFor } from './pull-errors.js'

const URL = 'https://lab.test/v2/app/manifests/1'

function classify(error: string, image = IMAGE) {
  return classifyPullError(image, 'ErrImagePull', pullError(error, image).state!.waiting!.message!)
}

test.each([
  [`${IMAGE}: not found`, 'permanent'],
  ['reading manifest 1 in lab.test/app: manifest unknown', 'permanent'],
  [`unexpected status from HEAD request to ${URL}: 404 Not Found`, 'permanent'],
  ['invalid reference format', 'permanent'],

  [`unexpected status from HEAD request to ${URL}: 401 Unauthorized`, 'recoverable'],
  [`unexpected status from HEAD request to ${URL}: 403 Forbidden`, 'recoverable'],
  ['pull access denied, repository does not exist or may require authorization', 'recoverable'],
  ['authorization failed: no basic auth credentials', 'recoverable'],
  ['no match for platform in manifest: not found', 'recoverable'],

  [`unexpected status from HEAD request to ${URL}: 503 Service Unavailable`, 'transient'],
  [`unexpected status code ${URL}: 429 Too Many Requests - toomanyrequests`, 'transient'],
  [
    'failed to authorize: failed to fetch oauth token: unexpected status: 502 Bad Gateway',
    'transient',
  ],
  [
    `failed to authorize: failed to fetch anonymous token: Get "${URL}": dial tcp 10.0.0.1:443: i/o timeout`,
    'transient',
  ],
  ['dial tcp: lookup lab.test: no such host', 'transient'],
  ['failed to get reader from content store: content digest sha256:ab12: not found', 'transient'],
  ['parent snapshot sha256:ab12 does not exist: not found', 'transient'],
  ['pull QPS exceeded', 'transient'],
  ['an error that matches no known pattern', 'transient'],
])('%s is %s', (error, severity) => {
  expect(classify(error)).toMatchObject({ severity, reason: 'ImagePullFailed' })
})

const PLAIN_NAME: ImageName = { registry: 'lab.test', repository: 'acme/web', tag: 'v2' }

function describeError(image: string, reason: string, error: string): string {
  const { severity, message } = classifyPullError(image, reason, error)
  return `${severity}: ${message}`
}

test.each(pullErrorsFor(PLAIN_NAME))('%s: %s', (expected, error) => {
  const image = formatImage(PLAIN_NAME)
  const backOff = `Back-off pulling image "${image}": ErrImagePull: ${error}`
  const event = `Failed to pull image "${image}": ${error}`

  expect(describeError(image, 'ErrImagePull', error)).toBe(expected)
  expect(describeError(image, 'ImagePullBackOff', backOff)).toBe(expected)
  expect(describeError(image, 'ContainerCreating', event)).toBe(expected)
})

/** Every word and number in the errors. These are the names most likely to be mistaken for one. */
const ERROR_WORDS = [
  ...new Set(
    pullErrorsFor(PLAIN_NAME)
      .join()
      .match(/[a-z\d]+/gi),
  ),
  'lease',
  'snapshot',
]

function findMisreadErrors(name: ImageName): [string, string][] {
  return pullErrorsFor(name).filter(
    ([expected, error]) => describeError(formatImage(name), 'ErrImagePull', error) !== expected,
  )
}

test('no word of an error changes the result when it is the whole of a part of the name', () => {
  const names = ERROR_WORDS.map((word) => ({
    registry: `${word}:443`,
    repository: word.toLowerCase(),
    tag: word,
  }))
  expect(names.flatMap(findMisreadErrors)).toEqual([])
})

test("an image's name never changes the result", () => {
  const word = fc.constantFrom(...ERROR_WORDS)
  const joined = (...separators: string[]) =>
    fc
      .tuple(fc.array(word, { minLength: 1, maxLength: 3 }), fc.constantFrom(...separators))
      .map(([words, separator]) => words.join(separator))
  const name = fc.record({
    registry: fc
      .tuple(joined('.', '-'), fc.constantFrom('.test', ':401', '.test:404', ':503'))
      .map((parts) => parts.join('')),
    repository: joined('/', '-', '_', '.').map((text) => text.toLowerCase()),
    tag: joined('-', '_', '.', ''),
    digest: fc.constantFrom(undefined, `sha256:${'4290'.repeat(15)}0503`),
  })
  fc.assert(
    fc.property(name, (each) => expect(findMisreadErrors(each)).toEqual([])),
    { seed: 1, numRuns: 300 },
  )
})

test('of several attempts, the one that decides is quoted', () => {
  const error = `[rpc error: code = Unknown desc = denied, rpc error: code = NotFound desc = ${IMAGE}: not found]`
  expect(classifyPullError(IMAGE, 'ErrImagePull', error).detail).toBe(`${IMAGE}: not found`)
})

test.each([
  ['InvalidImageName', 'permanent'],
  ['ErrImageNeverPull', 'recoverable'],
  ['ImageInspectError', 'transient'],
  ['RegistryUnavailable', 'transient'],
  ['SignatureValidationFailed', 'recoverable'],
])('the reason %s alone is %s', (reason, severity) => {
  expect(classifyPullError(IMAGE, reason, '').severity).toBe(severity)
})

test("the runtime's error prefixes are removed", () => {
  expect(classify(`${IMAGE}: not found`).detail).toBe(`${IMAGE}: not found`)
  expect(classify('pull QPS exceeded').detail).toBe(`${IMAGE}: pull QPS exceeded`)
})
