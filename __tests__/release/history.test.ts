import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import * as history from '../../src/release/history.js'
import { EMPTY_RECORD, type ReleaseRecord } from '../../src/release/record.js'

const { nextRevisionNumber, rollbackTarget, withAbandonedAfter, withLiveRevision, withMembers } =
  history

/**
 * Each character is one run: `+` is a deploy that completes, `?` is a deploy that does not, `<` is a
 * rollback, and a digit is a rollback to that revision.
 */
function recordAfter(steps: string, record = EMPTY_RECORD): ReleaseRecord {
  return steps.split('').reduce(applyEvent, record)
}

function applyEvent(record: ReleaseRecord, code: string): ReleaseRecord {
  if (code === '?') return { ...record, unsettledBy: 'run' }
  const settled = { ...record, unsettledBy: undefined }
  if (code === '+') {
    const number = nextRevisionNumber(record)
    return withLiveRevision(settled, { number, id: `${number}-a`, parts: 1, digest: '', time: '' })
  }
  const target = rollbackTarget(record, code === '<' ? undefined : Number(code))
  return withLiveRevision(withAbandonedAfter(settled, target.number), target)
}

const numbers = ({ revisions }: ReleaseRecord) => revisions.map(({ number }) => number)

test.each([
  ['the previous revision', '+++', 2],
  ['an earlier revision the second time', '+++<', 1],
  ['the last completed revision, after a deploy that did not complete', '++?', 2],
  ['the only revision, after a second deploy that did not complete', '+?', 1],
  ['an earlier revision than one that was rolled back from', '++<+', 1],
  ['an earlier revision than one that a rollback skipped', '+++1+', 1],
  ['a revision that was returned to by number', '++<2+', 2],
  ['the revision that was live before going forward by number', '+++13', 1],
  ['the last good revision, however many were abandoned since', '++<+<+<+<+<+<+', 1],
])('a rollback goes to %s', (_, steps, expected) => {
  expect(rollbackTarget(recordAfter(steps)).number).toBe(expected)
})

test.each([
  [
    '',
    undefined,
    'no earlier good revision',
    'No deploy has completed with that release name in that namespace.',
  ],
  [
    '?',
    undefined,
    'no earlier good revision',
    'No deploy has completed with that release name in that namespace.',
  ],
  [
    '++<',
    undefined,
    'no earlier good revision',
    'Stored revisions: 1 (live), 2 (rolled back from).',
  ],
  ['++++++', 1, 'no revision 1', 'Stored revisions: 2, 3, 4, 5, 6 (live).'],
])('after "%s", a rollback to %s is rejected', (steps, requested, text, detail) => {
  const problems = [expect.objectContaining({ message: `the release has ${text}`, detail })]
  expect(() => rollbackTarget(recordAfter(steps), requested)).toThrow(
    expect.objectContaining({ problems }),
  )
})

test('after any runs, at most five revisions are kept, and the next deploy can be rolled back', () => {
  const steps = fc.array(fc.constantFrom('+', '+', '?', '<', '1', '3', '6'), {
    size: 'max',
    maxLength: 25,
  })
  const property = fc.property(steps, (codes) => {
    let record = recordAfter('+')
    for (const code of codes) {
      const next = nextRevisionNumber(record)
      try {
        record = applyEvent(record, code)
      } catch {
        continue
      }
      expect(numbers(record).length).toBeLessThanOrEqual(5)
      expect(numbers(record)).toContain(record.live)
      expect(nextRevisionNumber(record)).toBeGreaterThanOrEqual(next)
    }
    expect(recordAfter('+<', record).live).toBe(record.live)
  })
  fc.assert(property, { seed: 1 })
})

test('making a revision live twice is the same as once', () => {
  const record = recordAfter('+++++++')
  expect(withLiveRevision(record, record.revisions.at(-1)!)).toEqual(record)
})

test('members are identified by API group, regardless of version', () => {
  const web = { apiVersion: 'autoscaling/v1', kind: 'Scaler', namespace: 'shop', name: 'web' }
  const newer = { ...web, apiVersion: 'autoscaling/v2', uid: 'a' }
  const foreign = { ...web, apiVersion: 'example.com/v1' }

  const record = withMembers(withMembers(EMPTY_RECORD, [web]), [newer, foreign])

  expect(record.members).toEqual([newer, foreign])
  expect(history.withoutMembers(record, [web]).members).toEqual([foreign])
})

test('a member is new from the run that creates it until a revision completes', () => {
  const member = { apiVersion: 'v1', kind: 'Service', namespace: 'shop', name: 'web' }
  const created = withMembers(recordAfter('+'), [{ ...member, isNew: true }])
  const retried = withMembers(created, [{ ...member, uid: 'a' }])
  const completed = recordAfter('+', retried)
  const createdAgain = withMembers(completed, [{ ...member, isNew: true }])

  const flags = [created, retried, completed, createdAgain].map(({ members }) => members[0]?.isNew)
  expect(flags).toEqual([true, true, undefined, undefined])
})
