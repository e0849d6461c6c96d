import { expect, test } from '@jest/globals'
import type { TimedEvent } from '../../src/events/event.js'
import { EventStream } from '../../src/events/event-stream.js'
import { foldEvents } from '../../src/events/fold.js'
import { reportErrors } from '../../src/events/report-errors.js'
import { FakeClock } from '../support/fake-clock.js'

const web = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' }
const worker = { ...web, name: 'worker' }

test('the running result equals the fold of the events so far', async () => {
  const clock = new FakeClock()
  const stream = new EventStream(clock)
  stream.reporter.emit({ type: 'applied', object: web, action: 'Created' })
  await clock.advance(1500)
  stream.reporter.error(
    { reason: 'CrashLoop', object: web, message: 'crashes' },
    { state: 'Failed' },
  )

  expect(stream.events.map(({ elapsed }) => elapsed)).toEqual([0, 1.5])
  expect(stream.result).toEqual(foldEvents(stream.events))
})

test('notes, diffs and the server address are redacted for subscribers', () => {
  const stream = new EventStream(new FakeClock())
  const received: TimedEvent[] = []
  stream.subscribe((event) => received.push(event))
  stream.reporter.redactor.addSecret('correct-horse')
  const note = { object: web, message: 'correct-horse' }
  stream.reporter.emit({ type: 'planned', note, action: 'Created', diff: '+correct-horse' })
  stream.reporter.emit({
    type: 'connected',
    note: { message: 'connected' },
    target: { server: 'https://a/correct-horse', context: 'a', namespace: 'b' },
  })

  expect(received).toMatchObject([
    { note: { message: '***' }, diff: '+***' },
    { target: { server: 'https://a/***' } },
  ])
})

test('a secret that is registered later is redacted from earlier events', () => {
  const stream = new EventStream(new FakeClock())
  stream.reporter.warning('saw correct-horse')
  stream.reporter.redactor.addSecret('correct-horse')
  expect(stream.events).toMatchObject([{ note: { message: 'saw ***' } }])
})

test("a resolved object's name is not redacted, even if a Secret has the same value", () => {
  const stream = new EventStream(new FakeClock())
  stream.reporter.redactor.addSecret('worker')
  stream.reporter.emit({ type: 'resolved', object: worker })
  stream.reporter.info('waiting for worker')
  expect(stream.events[1]).toMatchObject({ note: { message: 'waiting for worker' } })
})

test('warnOnce warns once for each object and message, or for each key', () => {
  const { reporter, result } = new EventStream(new FakeClock())
  for (const object of [web, web, worker]) reporter.warnOnce({ object, message: 'a' })
  reporter.warnOnce({ object: web, message: 'b' })
  for (const message of ['c', 'd']) reporter.warnOnce({ message }, 'key')
  expect(result.warnings.map(({ object, message }) => [object?.name, message])).toEqual([
    ['web', 'a'],
    ['worker', 'a'],
    ['web', 'b'],
    [undefined, 'c'],
  ])
})

test('an error that hits every request is reported once, and blames no object', () => {
  const { reporter, result } = new EventStream(new FakeClock())
  const errors = (['Unauthorized', 'Forbidden'] as const).flatMap((reason) =>
    [web, worker].map((object) => ({ problem: { reason, object, message: '' } })),
  )
  reportErrors(reporter, errors)
  expect(result.errors.map(({ problem }) => [problem.reason, problem.object?.name])).toEqual([
    ['Unauthorized', undefined],
    ['Forbidden', 'web'],
    ['Forbidden', 'worker'],
  ])
})
