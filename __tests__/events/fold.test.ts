import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import type { RunEvent } from '../../src/events/event.js'
import { foldEvents } from '../../src/events/fold.js'
import { hasLeftChanges, hasSucceeded, phaseOf, rankedProblems } from '../../src/events/result.js'
import type { ObjectRef } from '../../src/model/object.js'
import type { Action, Phase, State } from '../../src/model/outcome.js'
import type { FailureReason } from '../../src/model/problem.js'

const web = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' }
const worker = { ...web, name: 'worker' }
const settings = { ...web, apiVersion: 'v1', kind: 'ConfigMap', name: 'settings' }

/** Event N happens N seconds into the run. */
const fold = (...events: RunEvent[]) =>
  foldEvents(events.map((event, elapsed) => ({ ...event, time: '', elapsed })))

const note = (object = web) => ({ object, message: 'note' })
const resolved = (object = web): RunEvent => ({ type: 'resolved', object })
const applied = (action: Action, object = web): RunEvent => ({ type: 'applied', object, action })
const state = (value: State, object = web): RunEvent => ({
  type: 'state',
  note: note(object),
  state: value,
})
const error = (reason: FailureReason, object?: ObjectRef): RunEvent => ({
  type: 'error',
  note: { reason, object, message: 'error' },
  state: 'Failed',
})
const rollback = (outcome: 'progress' | 'succeeded' | 'failed' | 'skipped'): RunEvent => ({
  type: `rollback-${outcome}`,
  note: { reason: 'Forbidden', message: 'rollback' },
  restored: [web],
  seconds: 1,
})
const restored: RunEvent = { type: 'restored', object: web }
const incomplete: RunEvent = { type: 'apply-incomplete', note: note(), action: 'Recreated' }

test.each<[string, RunEvent[], Action, State, string]>([
  ['resolved', [resolved()], 'None', 'Skipped', 'not reached'],
  ['planned', [{ type: 'planned', note: note(), action: 'Created' }], 'Created', 'Skipped', 'note'],
  ['applied', [resolved(), applied('Created')], 'Created', 'Progressing', 'applied'],
  ['ready', [applied('Unchanged'), state('Ready')], 'Unchanged', 'Ready', 'note'],
  [
    'ready and then failing',
    [applied('Created'), state('Ready'), error('CrashLoop', web)],
    'Created',
    'Failed',
    'error',
  ],
  ['rejected', [resolved(), error('InvalidManifest', web)], 'None', 'Failed', 'error'],
  ['half recreated', [resolved(), incomplete], 'Recreated', 'Skipped', 'not reached'],
  [
    'applied again',
    [applied('Created'), state('Ready'), applied('Created')],
    'Created',
    'Progressing',
    'applied',
  ],
  [
    'restored',
    [applied('Configured'), error('CrashLoop', web), rollback('progress'), restored],
    'Restored',
    'Failed',
    'error',
  ],
  ['pruned', [{ type: 'pruned', object: web }], 'Pruned', 'Skipped', 'pruned'],
  [
    'the subject of a warning',
    [applied('Created'), { type: 'warning', note: note() }],
    'Created',
    'Progressing',
    'applied',
  ],
])('an object that is %s', (_, events, action, objectState, message) => {
  expect([...fold(...events).objects.values()]).toMatchObject([
    { object: web, action, state: objectState, note: { message } },
  ])
})

test.each<[string, RunEvent[], Phase, boolean]>([
  ['changes nothing', [applied('Unchanged'), state('Ready')], 'Completed', false],
  ['changes an object', [applied('Configured'), state('Ready')], 'Completed', true],
  ['only warns', [{ type: 'warning', note: note() }, state('Unverified')], 'Completed', false],
  ['fails before any write', [resolved(), error('InvalidManifest', web)], 'Failed', false],
  ['fails after a write', [applied('Configured'), error('CrashLoop', web)], 'Failed', true],
  ['may have written', [incomplete, error('RetriesExhausted', web)], 'Failed', true],
  [
    'fails while config is ready',
    [state('Ready', settings), error('CrashLoop', web)],
    'Failed',
    false,
  ],
  [
    'fails while a workload is ready',
    [state('Ready', worker), error('CrashLoop', web)],
    'PartiallyFailed',
    false,
  ],
  ['loses the cluster', [state('Ready'), error('ClusterUnreachable')], 'Failed', false],
  ['times out', [applied('Configured'), error('Timeout')], 'TimedOut', true],
  [
    'is cancelled after a failure',
    [error('CrashLoop', web), error('Cancelled')],
    'Cancelled',
    false,
  ],
  ...(
    [
      ['succeeded', 'Failed', false],
      ['failed', 'Failed', true],
      ['progress', 'Failed', true],
      ['skipped', 'PartiallyFailed', true],
    ] as const
  ).map(([outcome, phase, leftChanges]): [string, RunEvent[], Phase, boolean] => [
    `ends with rollback-${outcome}`,
    [
      applied('Configured'),
      state('Ready', worker),
      error('CrashLoop', web),
      rollback('progress'),
      rollback(outcome),
    ],
    phase,
    leftChanges,
  ]),
])('a run that %s', (_, events, phase, leftChanges) => {
  const result = fold(...events)
  expect(phaseOf(result)).toBe(phase)
  expect(hasSucceeded(result)).toBe(phase === 'Completed')
  expect(hasLeftChanges(result)).toBe(leftChanges)
})

test('errors rank as a cancel, failures, timeouts, and then whatever happened during the rollback', () => {
  const result = fold(
    error('Timeout'),
    error('CrashLoop'),
    error('OOMKilled'),
    rollback('failed'),
    error('Deleted'),
    error('Cancelled'),
  )
  expect(rankedProblems(result).map(({ reason }) => reason)).toEqual([
    'Cancelled',
    'CrashLoop',
    'OOMKilled',
    'Timeout',
    'Forbidden',
    'Deleted',
  ])
})

test.each<[string, RunEvent[], object | undefined]>([
  ['is not applied', [resolved()], undefined],
  ['is still progressing', [resolved(), applied('Created')], { start: 1, state: 'Progressing' }],
  [
    'becomes ready',
    [applied('Created'), state('Ready'), state('Ready')],
    { start: 0, end: 1, state: 'Ready' },
  ],
  [
    'becomes ready only in the rollback',
    [applied('Configured'), rollback('progress'), restored, state('Ready')],
    { start: 0, state: 'Progressing' },
  ],
])('the rollout of an object that %s', (_, events, rollout) => {
  expect([...fold(...events).objects.values()][0].rollout).toEqual(rollout)
})

test('an incomplete write and a skipped rollback count as warnings, and the last revision stands', () => {
  const result = fold(
    { type: 'revision', revision: 3 },
    { type: 'retry', note: note(), repeated: true },
    { type: 'revision' },
    incomplete,
    rollback('skipped'),
  )
  expect(result).toMatchObject({ revision: undefined, retries: 1, errors: [] })
  expect(result.warnings).toHaveLength(2)
})

test('a rollback that never ends has failed, and lists what it had restored', () => {
  const started: RunEvent = { type: 'rollback-progress', restored: [], seconds: 0 }
  expect(fold(applied('Configured'), started, restored).rollback).toMatchObject({
    result: 'Failed',
    start: 1,
    restored: [web],
  })
})

test('log lines never change the result', () => {
  const outcomes = [
    resolved(),
    applied('Configured'),
    state('Ready'),
    error('CrashLoop', web),
    rollback('progress'),
    restored,
    incomplete,
  ]
  const logLines = (['section', 'info', 'debug'] as const).map((type): RunEvent => ({
    type,
    note: { ...note(worker), reason: 'CrashLoop' },
  }))
  const property = fc.property(fc.array(fc.constantFrom(...outcomes, ...logLines)), (events) => {
    const timed = events.map((event, elapsed) => ({ ...event, time: '', elapsed }))
    const withoutLogLines = timed.filter((_, index) => !logLines.includes(events[index]))
    expect(foldEvents(timed)).toEqual(foldEvents(withoutLogLines))
  })
  fc.assert(property, { seed: 1 })
})
