import { describe, expect, test } from '@jest/globals'
import { assessBuiltIn } from '../../src/health/built-in.js'
import {
  healthContextOf,
  conditions,
  crashed,
  job,
  IMAGE_NOT_FOUND,
  formatFindings,
  type ObjectTree,
} from './fixtures.js'

function assessFirst(objects: ObjectTree) {
  return assessBuiltIn(objects[0], healthContextOf(objects))
}

describe('a Job', () => {
  const failed = conditions('Failed=True/BackoffLimitExceeded: limit reached')

  test.each<[string, ObjectTree, string, string[]]>([
    [
      'complete after failures',
      job([crashed(1)], { status: conditions('Complete=True') }),
      'Ready',
      [],
    ],
    ['succeeded but not yet complete', job([], { status: { succeeded: 1 } }), 'Progressing', []],
    ['with a failed pod', job([crashed(1)]), 'Progressing', ['transient: container app crashes']],
    ['about to fail', job([], { status: conditions('FailureTarget=True') }), 'Progressing', []],
    ['failed', job([], { status: failed }), 'Progressing', ['permanent: the Job failed']],
    [
      'whose image does not exist',
      job([IMAGE_NOT_FOUND]),
      'Progressing',
      ['permanent: image not found'],
    ],
    ['suspended', job([], { spec: { suspend: true } }), 'Suspended', []],
  ])('%s', (_, objects, state, findings) => {
    const health = assessFirst(objects)
    expect([health.state, formatFindings(health.findings)]).toEqual([state, findings])
  })

  test('that failed reports the crash of its latest pod', () => {
    const objects = job([crashed(1), crashed(1, { exitCode: 2 })], { status: failed })
    expect(assessFirst(objects).findings).toMatchObject([
      {
        reason: 'JobFailed',
        subject: objects[2],
        detail: 'container app crashes: exit code 2\nBackoffLimitExceeded: limit reached',
      },
    ])
  })
})

test.each([
  [undefined, 'annotate it with'],
  ['on-immutable', 'If its pod template stays the same, delete the Job first.'],
  ['always', 'fix the cause, and run this again.'],
])('the advice for a failed Job fits its recreate annotation %s', (recreate, advice) => {
  const objects = job([], { status: conditions('Failed=True/BackoffLimitExceeded') })
  objects[0].metadata.annotations = recreate ? { 'kube-rollout/recreate': recreate } : {}
  expect(assessFirst(objects).findings).toMatchObject([{ next: expect.stringContaining(advice) }])
})
