import { expect, test } from '@jest/globals'
import { rewordAdvice, rewordNote } from '../../src/terminal/wording.js'

test.each([
  ['check it with `mode: watch`.', 'check it with `kube-rollout watch`.'],
  ['set `force-conflicts: always` once.', 'set `--force-conflicts always` once.'],
  ['set `prune: true`, or `pod-logs: false`.', 'set `--prune`, or `--pod-logs=false`.'],
  ['raise `timeout`, or lower hold.', 'raise `--timeout`, or lower --hold.'],
  ['set the context input to one of these.', 'set --context to one of these.'],
  ['or raise max-retries and retry-timeout.', 'or raise --max-retries and --retry-timeout.'],
])('%j becomes %j', (advice, expected) => {
  expect(rewordAdvice(advice)).toBe(expected)
})

test.each([
  "raise the check's `timeout`.",
  'remove `strategy: Recreate`, or set `kube-rollout/progress-deadline: 5m`.',
  'give the job the permission `pull-requests: write`.',
  'run `helm upgrade --set values`, or set it to a lower-case name.',
  'did you mean --create-namespace?',
  'the release has no namespace, and the timeout has passed.',
])('%j stays as it is', (advice) => {
  expect(rewordAdvice(advice)).toBe(advice)
})

test.each([
  ['timeout: "1" is not a duration', '--timeout: "1" is not a duration'],
  ['checks, line 2: expect is empty', '--checks, line 2: expect is empty'],
  ['manifests: none given', 'manifests: none given'],
  ['etcdserver: leader changed', 'etcdserver: leader changed'],
])('the message %j is shown as %j', (message, expected) => {
  expect(rewordNote({ message }).message).toBe(expected)
})
