import { expect, test } from '@jest/globals'
import { Journal } from '../../src/apply/journal.js'
import type { Action } from '../../src/model/outcome.js'
import { changeOf, liveObject } from '../support/objects.js'

const version = (value: number) => liveObject('ConfigMap', { data: { value } })

/** Records one write for each action. Version 0 is the snapshot, and write N leaves version N. */
function journalOf(...actions: Action[]): Journal {
  const journal = new Journal()
  actions.forEach((action, index) => {
    const before = action === 'Created' ? undefined : version(index)
    journal.record({
      change: changeOf(version(index + 1), { action, before }),
      response: version(index + 1),
    })
  })
  return journal
}

test.each<[Action[], Action]>([
  [['Configured'], 'Configured'],
  [['Configured', 'Configured', 'Configured'], 'Configured'],
  [['Created', 'Configured'], 'Created'],
  [['Created', 'Recreated'], 'Created'],
  [['Recreated', 'Configured'], 'Recreated'],
  [['Configured', 'Recreated'], 'Recreated'],
  [['Restarted', 'Restarted'], 'Restarted'],
  [['Restarted', 'Configured'], 'Configured'],
  [['Configured', 'Restarted'], 'Configured'],
])('the writes %j amount to one %s, from the first state to the last', (actions, expected) => {
  const { netWrites } = journalOf(...actions)
  expect(netWrites.map(({ change, response }) => [change.action, change.before, response])).toEqual(
    [[expected, expected === 'Created' ? undefined : version(0), version(actions.length)]],
  )
})

test('if the last write got no response, the state of the object is unknown', () => {
  const journal = journalOf('Configured')
  journal.record({ change: changeOf(version(2), { before: version(1) }) })
  expect(journal.netWrites.map(({ change, response }) => [change.before, response])).toEqual([
    [version(0), undefined],
  ])
})

test('each object has its own net write', () => {
  const journal = journalOf('Configured')
  const secret = changeOf(liveObject('Secret'), { action: 'Created' })
  journal.record({ change: secret })
  expect(journal.netWrites.map(({ change }) => change.id)).toEqual([
    'ConfigMap/shop/web',
    'Secret/shop/web',
  ])
  expect(journal.netWriteOf(secret.id)?.change.action).toBe('Created')
})

test.each<[Action, Action, Action]>([
  ['Created', 'Created', 'Configured'],
  ['Unchanged', 'Configured', 'Configured'],
  ['Recreated', 'Configured', 'Recreated'],
  ['Recreated', 'Recreated', 'Configured'],
  ['Restarted', 'Created', 'Restarted'],
])('a change planned as %s, after a write that was %s, becomes %s', (planned, earlier, action) => {
  const change = changeOf(version(2), { action: planned, needsWrite: false })
  expect(new Journal().rebase(change)).toBe(change)
  expect(journalOf(earlier).rebase(change)).toMatchObject({
    action,
    before: version(1),
    needsWrite: true,
  })
})
