import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { assessByRules, assessCustomResource } from '../../../src/health/custom/assess.js'
import { KNOWN_KINDS } from '../../../src/health/custom/known-kinds.js'
import { conditions, stateOrTerminal, customResource } from './fixtures.js'

const rules = { readyWhen: 'status.warm', failedWhen: 'status.misses > 9' }
const atGeneration = (text: string, observedGeneration: number): [string, object] => [
  text,
  { observedGeneration },
]

test.each([
  [{ warm: true, phase: 'Error' }, 'Ready', 'ready-when is true (status.warm)'],
  [{ warm: false, phase: 'Ready' }, 'Progressing', 'waiting for ready-when (status.warm)'],
  [
    undefined,
    'Progressing',
    'waiting for ready-when (status.warm), but the field warm is not set yet',
  ],
  [
    { warm: true, misses: 10, message: 'cold' },
    'Terminal',
    'failed-when is true (status.misses > 9): cold',
  ],
  [
    { warm: 'yes' },
    'Progressing',
    'ready-when cannot be evaluated: its result is not true or false',
  ],
  [
    { warm: true, misses: 'many' },
    'Progressing',
    expect.stringMatching(/^failed-when cannot be evaluated/),
  ],
  [
    { misses: 10, observedGeneration: 1 },
    'Progressing',
    'waiting for its operator to see generation 2',
  ],
  [
    { warm: true, observedGeneration: 1 },
    'Progressing',
    'waiting for its operator to see generation 2',
  ],
])('ready-when and failed-when with the status %j', (status, expected, message) => {
  const result = assessCustomResource(customResource(status), rules)
  expect([stateOrTerminal(result), result.message]).toEqual([expected, message])
})

test('when failed-when is false and there is no ready-when, the conventions decide', () => {
  const object = customResource({ misses: 0, phase: 'Ready' })
  const { failedWhen } = rules
  expect(assessByRules(object, {})).toBeUndefined()
  expect(assessByRules(object, { failedWhen })).toBeUndefined()
  expect(assessCustomResource(object, { failedWhen }).state).toBe('Ready')
})

test.each([
  [{ observedGeneration: 2, phase: 'Ready' }, 'Ready', true],
  [{ observedGeneration: '2', phase: 'Ready' }, 'Ready', true],
  [{ phase: 'Ready' }, 'Ready', false],
  [{ observedGeneration: '7f4d', phase: 'Ready' }, 'Ready', false],
  [{ observedGeneration: 9, phase: 'Ready' }, 'Ready', false],
  [{ observedGeneration: 1, failureReason: 'Old' }, 'Progressing', false],
  [{ observedGeneration: -1 }, 'Progressing', false],
  [conditions(atGeneration('Ready=True', 0)), 'Ready', false],
  [conditions(atGeneration('Ready=True', 1)), 'Progressing', false],
  [{ observedGeneration: 2, ...conditions(atGeneration('Ready=True', 1)) }, 'Progressing', false],
  [conditions(atGeneration('Ready=True', 2), atGeneration('Stalled=True', 1)), 'Ready', true],
  [conditions('Ready=True', atGeneration('Synced=True', 1)), 'Progressing', false],
])('generation 2 with %j', (status, state, isObserved) => {
  const result = assessCustomResource(customResource(status))
  expect([result.state, result.generationObserved]).toEqual([state, isObserved])
})

test('an object that is being deleted is not ready', () => {
  const object = customResource({ phase: 'Ready' })
  object.metadata.deletionTimestamp = '2025-01-01T00:00:00Z'
  expect(assessCustomResource(object).state).toBe('Progressing')
})

test('progress counts ready and updated replicas, conditions met, and steps', () => {
  const status = {
    readyReplicas: 3,
    updatedReplicas: 2,
    currentStepIndex: 4,
    ...conditions('Available=True', 'Healthy=False', 'Progressing=True', 'ReplicaFailure=True'),
  }
  expect(assessCustomResource(customResource(status, {}, 'Rollout.argoproj.io')).progress).toEqual([
    3, 2, 1, 4,
  ])
  expect(assessCustomResource(customResource()).progress).toEqual([0, 0, 0, 0])
})

test('any JSON can be assessed, and gives a one-line message', () => {
  // Use the keys and words that the assessment looks for, so that the random values reach that
  // code.
  const key = fc.constantFrom(
    ...'conditions type status reason message severity phase state error parents'.split(' '),
    ...'observedGeneration generation replicas readyReplicas failureMessage warm'.split(' '),
    ...['__proto__', 'constructor', 'toString'],
  )
  const word = fc.constantFrom(
    'Ready',
    'True',
    'False',
    'Failed',
    'constructor',
    'a\nb',
    ' ',
    '\u0085',
  )
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(word, fc.nat(3), fc.jsonValue({ maxDepth: 1 })),
      fc.array(tie('json'), { maxLength: 3 }),
      fc.dictionary(key, tie('json'), { maxKeys: 6 }),
    ),
  }))
  const known = KNOWN_KINDS.flatMap(({ group, kinds }) => kinds.map((kind) => `${kind}.${group}`))
  const kind = fc.oneof(fc.constant('Widget.example.test'), fc.constantFrom(...known))
  const fields = fc.record({ metadata: json, spec: json, status: json })
  fc.assert(
    fc.property(kind, fields, fc.constantFrom({}, rules), (kind, fields, rules) => {
      const result = assessCustomResource(
        Object.assign(customResource(undefined, {}, kind), fields),
        rules,
      )
      expect(result.message).toMatch(/^[^\p{Cc}\u2028\u2029]+$/u)
      expect(result.progress.filter(Number.isFinite)).toHaveLength(4)
    }),
    { seed: 6, numRuns: 300 },
  )
})
