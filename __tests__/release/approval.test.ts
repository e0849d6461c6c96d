import { expect, test } from '@jest/globals'
import { ProblemError } from '../../src/model/problem.js'
import { candidatesToAbort, candidatesToPromote } from '../../src/release/approval.js'
import type { RecordedCandidates } from '../../src/release/candidate-record.js'
import {
  rollbackTarget,
  withCandidatesUpdated,
  withoutCandidates,
  withPromotionEnded,
} from '../../src/release/history.js'
import { EMPTY_RECORD, type ReleaseRecord } from '../../src/release/record.js'

const settled: ReleaseRecord = {
  ...EMPTY_RECORD,
  revisions: [1, 2].map((number) => ({
    number,
    id: `${number}-a`,
    parts: 1,
    digest: '',
    time: '',
  })),
  live: 2,
  promoted: 'old',
}

/** A record whose canary `new` is paused, unless `changes` say otherwise. */
function withCanary(changes: Partial<RecordedCandidates> = {}): ReleaseRecord {
  const candidates: RecordedCandidates = {
    set: { id: 'new', strategy: 'canary', candidates: [], copies: [], ranOnce: [] },
    state: 'paused',
    time: '2030-01-01T00:00:00Z',
    stableImages: [],
    pending: { id: '3-new', parts: 1, follows: 2, inputs: {}, commandChecks: [], applied: [] },
  }
  return { ...settled, candidates: { ...candidates, ...changes } }
}

/** The id of the candidates that the mode acts on, or else the reason why it fails. */
function outcomeOf(choose: () => RecordedCandidates | undefined): string {
  try {
    return choose()?.set.id ?? 'nothing'
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error
    return error.problems[0].reason
  }
}

const RECORDS = {
  'a paused canary': withCanary(),
  'no candidate': settled,
  'a run that was killed while pausing': withCanary({ state: 'testing' }),
  'a promotion that was killed': withCanary({ state: 'promoting' }),
  'an automatic promotion that was killed': withCanary({ state: 'promoting', pending: undefined }),
  'an abort that was killed': withCanary({ withdrawn: true }),
  'a later deploy by an older version': { ...withCanary(), live: 3 },
}

test.each<[keyof typeof RECORDS, string | undefined, string, string]>([
  ['a paused canary', undefined, 'new', 'new'],
  ['a paused canary', 'new', 'new', 'new'],
  ['a paused canary', 'stale', 'Superseded', 'Superseded'],
  ['no candidate', undefined, 'InvalidInput', 'nothing'],
  ['no candidate', 'stale', 'Superseded', 'nothing'],
  ['no candidate', 'old', 'Superseded', 'Superseded'],
  ['a run that was killed while pausing', undefined, 'InvalidInput', 'new'],
  ['a promotion that was killed', 'new', 'new', 'new'],
  ['an automatic promotion that was killed', undefined, 'InvalidInput', 'new'],
  ['an abort that was killed', 'new', 'Superseded', 'new'],
  ['a later deploy by an older version', 'new', 'Superseded', 'new'],
])('with %s and the input %s, promote gives %s and abort gives %s', (name, id, promote, abort) => {
  expect(outcomeOf(() => candidatesToPromote(RECORDS[name], id))).toBe(promote)
  expect(outcomeOf(() => candidatesToAbort(RECORDS[name], id))).toBe(abort)
})

test('a completed deploy ends a promotion only if it is its own', () => {
  const replaced = withCanary({ state: 'promoting', withdrawn: true })

  expect(withPromotionEnded(withCanary({ state: 'promoting' }))).toEqual({
    ...settled,
    promoted: 'new',
  })
  expect(withPromotionEnded(replaced)).toEqual(replaced)
})

test("a run never changes another run's candidates", () => {
  expect(withCandidatesUpdated(withCanary(), 'stale', { withdrawn: true })).toEqual(withCanary())
  expect(withoutCandidates(withCanary(), 'stale')).toEqual(withCanary())
  expect(withoutCandidates(withCanary(), 'new')).toEqual(settled)
})

test('a rollback from a paused candidate goes to the stable version', () => {
  expect([settled, withCanary()].map((record) => rollbackTarget(record).number)).toEqual([1, 2])
})
