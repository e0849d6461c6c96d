import { expect, test } from '@jest/globals'
import { classifyPullError } from '../../src/health/findings/image-pull.js'
import { IMAGE, pullError } from './fixtures.js'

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

test.each([
  'lab.test/denied:503',
  'lab.test/app:1.0-snapshot',
  'lab.test:5000/timeout/lease@sha256:ab12',
])('keywords in the image name %s do not affect the classification', (image) => {
  expect(classify(`${image}: not found`, image).message).toBe('image not found')
  expect(classify(`${image}: busy`, image).severity).toBe('transient')
})

test.each([
  ['InvalidImageName', 'permanent'],
  ['ErrImageNeverPull', 'recoverable'],
  ['ImageInspectError', 'transient'],
])('the reason %s alone is %s', (reason, severity) => {
  expect(classifyPullError(IMAGE, reason, '').severity).toBe(severity)
})

test("the runtime's error prefixes are removed", () => {
  expect(classify(`${IMAGE}: not found`).detail).toBe(`${IMAGE}: not found`)
  expect(classify('pull QPS exceeded').detail).toBe(`${IMAGE}: pull QPS exceeded`)
})
