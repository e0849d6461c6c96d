import { expect, test } from '@jest/globals'
import { findCelSyntaxError, evaluateCel } from '../../../src/health/custom/cel.js'
import { conditions, customResource } from './fixtures.js'

const object = customResource(
  { ready: 3, ratio: 0.5, phase: 'Up', gone: null, list: [], ...conditions('A=False', 'B=True') },
  { replicas: 3 },
)

test.each([
  'status.ready == spec.replicas',
  'status.ready == 3.0',
  'status.ratio < 1',
  'status.ratio * 100 >= 50',
  'status.ready >= spec.replicas * 0.8',
  'status.ready % 2 == 1',
  'metadata.generation == 2',
  'status.conditions.exists(c, c.type == "B" && c.status == "True")',
  'status.absent || status.phase == "Up"',
  '!has(status.gone)',
  'status.?absent.orValue(true)',
])('%s is valid and true', (expression) => {
  expect(findCelSyntaxError(expression)).toBeUndefined()
  expect(evaluateCel(expression, object)).toEqual({ isTrue: true })
})

test.each([
  ['status.absent.deeper == 1', 'absent'],
  ['status.absent != "Failed"', 'absent'],
  ['status.gone > 1', 'gone'],
  ['status.list[0] == 1', 'status.list[0]'],
])('%s has no result while a field is missing', (expression, missing) => {
  expect(evaluateCel(expression, object)).toEqual({ isTrue: false, missing })
})

test.each([
  ['status.phase > 1', /no such overload/],
  ['status.phase', /not true or false/],
  ['status.phase.matches("(")', /regular expression/],
])('%s is an error', (expression, error) => {
  expect(evaluateCel(expression, object)).toEqual({
    isTrue: false,
    error: expect.stringMatching(error),
  })
})

test.each([
  ['', /Unexpected/],
  ['status.a ==\n', /Unexpected/],
  ['status.phase == Ready', /Ready.*text needs quotes/],
  ['"yes"', /string, not true or false/],
  ['status.phase.shout()', /shout/],
  ['('.repeat(1000), /maxDepth/],
])('invalid expression %# is rejected with a one-line error', (expression, error) => {
  expect(findCelSyntaxError(expression)).toMatch(error)
  expect(findCelSyntaxError(expression)).not.toContain('\n')
})
