import { describe, expect, test } from '@jest/globals'
import {
  afterCompleting,
  afterRollingBackTo,
  leftAs,
  NEW_RELEASE,
  pausedWith,
} from '../../../lab/soak/oracle/history.mjs'
import { LOCK } from '../../../lab/soak/oracle/objects.mjs'
import { judgeRuns } from '../../../lab/soak/oracle/verdict.mjs'

const AT_2 = afterCompleting(afterCompleting(NEW_RELEASE, { id: 'v1' }), { id: 'v2' })
const PAUSED = pausedWith(AT_2, { id: 'v3' })
const STUCK = leftAs(AT_2, 'stuck', { id: 'v3' })
const PAST_2 = afterCompleting(afterRollingBackTo(AT_2, 1), { id: 'v3' })

const deploy = (flaw?: string, id = 'v3') => ({
  mode: 'deploy',
  strategy: 'rolling',
  version: { id, flaw },
})
const ROLLBACK = { mode: 'rollback' }

const completed = (revision: string) => ({ phase: 'Completed', revision })
const failed = (reason: string, rollback = 'None') => ({
  phase: 'Failed',
  'failure-reason': reason,
  rollback,
  revision: '2',
})
const writesAt = (...times: number[]) =>
  times.map((time) => ({ name: 'web', isAccepted: true, time }))

/** A run whose exit code, error count and report agree with its phase. */
function runOf(command: object, outputs: { phase: string }, rest: object = {}) {
  const code = ['Completed', 'Paused'].includes(outputs.phase) ? 0 : 1
  return {
    command,
    outputs: { rollback: 'None', 'error-count': String(code), ...outputs },
    code,
    signal: null,
    report: { phase: outputs.phase },
    summary: 'text',
    writes: [],
    faults: [],
    ...rest,
  }
}

function kindsOf(history: object, ...runs: object[]): string[] {
  return judgeRuns(history, runs).violations.map(({ kind }: { kind: string }) => kind)
}

describe.each([
  {
    name: 'a healthy deploy',
    right: completed('3'),
    wrong: [completed('2'), failed('CrashLoop'), failed('ClusterUnreachable')],
  },
  {
    name: 'the same files',
    command: deploy(undefined, 'v2'),
    right: completed('2'),
    wrong: [completed('3')],
  },
  {
    name: 'a crash',
    command: deploy('crash'),
    right: failed('CrashLoop', 'Succeeded'),
    wrong: [failed('CrashLoop'), failed('CrashLoop', 'Failed'), failed('CheckFailed', 'Succeeded')],
  },
  {
    name: 'a pod that cannot be scheduled',
    command: deploy('unschedulable'),
    right: { ...failed('ProgressDeadlineExceeded'), phase: 'TimedOut' },
    wrong: [{ ...failed('ProgressDeadlineExceeded', 'Succeeded'), phase: 'TimedOut' }],
  },
  {
    name: 'a deploy during an outage',
    run: { metOutage: true },
    right: failed('ClusterUnreachable'),
    wrong: [failed('RetriesExhausted')],
  },
  {
    name: 'a cancel',
    run: { interruptedBy: 'cancel' },
    right: { ...failed('Cancelled'), phase: 'Cancelled' },
    wrong: [failed('Superseded')],
  },
  {
    name: 'a blue-green deploy over a stuck rollout',
    history: STUCK,
    command: { ...deploy(undefined, 'v4'), strategy: 'blue-green' },
    right: { ...failed('ProgressDeadlineExceeded', 'Succeeded'), phase: 'TimedOut' },
    wrong: [failed('ProgressDeadlineExceeded', 'Succeeded')],
  },
  {
    name: 'a pause',
    command: { ...deploy(), strategy: 'canary', pauses: true },
    right: { phase: 'Paused' },
    wrong: [completed('3')],
  },
  {
    name: 'a promotion',
    history: PAUSED,
    command: { mode: 'promote' },
    right: completed('3'),
    wrong: [completed('2')],
  },
  { name: 'a rollback', command: ROLLBACK, right: completed('1'), wrong: [completed('2')] },
  {
    name: 'a rollback after a timeout',
    history: STUCK,
    command: ROLLBACK,
    right: completed('2'),
    wrong: [completed('1')],
  },
  {
    name: 'a rollback past an abandoned revision',
    history: PAST_2,
    command: ROLLBACK,
    right: completed('1'),
    wrong: [completed('2')],
  },
])('$name', ({ history = AT_2, command = deploy(), run, right, wrong }) => {
  test(`may end as ${JSON.stringify(right)}`, () => {
    expect(kindsOf(history, runOf(command, right, run))).toEqual([])
  })

  test.each(wrong)('may not end as %j', (outputs) => {
    expect(kindsOf(history, runOf(command, outputs, run))).toEqual(['wrong verdict'])
  })
})

test.each([
  ['a broken version', deploy('missing image'), {}],
  ['a deploy that someone has overwritten', deploy(), { handEdit: { colour: 'edited' } }],
])('Completed is a false success for %s', (_, command, run) => {
  expect(kindsOf(AT_2, runOf(command, completed('3'), run))).toEqual(['false success'])
})

test.each([
  { signal: 'SIGKILL' },
  { report: undefined },
  { summary: '' },
  { report: { phase: 'Failed' } },
  { code: 1 },
  { outputs: { ...completed('3'), rollback: 'None', 'error-count': '1' } },
])('a completed run is inconsistent with %p', (change) => {
  expect(kindsOf(AT_2, runOf(deploy(), completed('3'), change))).toEqual(['inconsistent report'])
})

test.each([
  [LOCK, []],
  ['web', ['needless write']],
])('an invalid deploy that writes %s has the violations %j', (name, kinds) => {
  const run = runOf(deploy('misspelt field'), failed('InvalidManifest'), { writes: [{ name }] })

  expect(kindsOf(AT_2, run)).toEqual(kinds)
})

test.each([
  { times: [30, 40], revision: '4', kinds: [] },
  { times: [15, 40], revision: '4', kinds: ['interleaved writes'] },
  { times: [30, 40], revision: '3', kinds: ['wrong verdict'] },
])(
  'a second run that writes at $times and records $revision: $kinds',
  ({ times, revision, kinds }) => {
    const first = runOf(deploy(), completed('3'), { writes: writesAt(10, 20) })
    const second = runOf(deploy(undefined, 'v4'), completed(revision), {
      writes: writesAt(...times),
    })

    expect(kindsOf(AT_2, second, first)).toEqual(kinds)
  },
)

test('an object that a removed candidate added does not change where a rollback goes', () => {
  const command = { ...deploy('unschedulable'), strategy: 'canary' }
  const outputs = { ...failed('ProgressDeadlineExceeded', 'Succeeded'), phase: 'TimedOut' }
  const writes = [{ name: 'extra', isAccepted: true, time: 1 }]
  const [{ history }] = judgeRuns(AT_2, [runOf(command, outputs, { writes })]).outcomes

  expect(kindsOf(history, runOf(ROLLBACK, completed('1')))).toEqual([])
  expect(kindsOf(history, runOf(ROLLBACK, completed('2')))).toEqual(['wrong verdict'])
})
