import { expect, test } from '@jest/globals'
import { assessResponse } from '../../../src/checks/kinds/http-response.js'
import { assessQueryResponse } from '../../../src/checks/kinds/prometheus-response.js'
import type { CheckResponse } from '../../../src/checks/io/http-request.js'
import { resolveQuery } from '../../../src/checks/kinds/prometheus-query.js'

function response(overrides: Partial<CheckResponse>): CheckResponse {
  return { status: 200, headers: {}, body: '', isTruncated: false, seconds: 0.25, ...overrides }
}

test.each<[string | undefined, Partial<CheckResponse>, string, string?]>([
  [undefined, { status: 204 }, 'pass'],
  [undefined, { status: 302 }, 'fail', 'status 302 after 250ms'],
  [undefined, { isTruncated: true }, 'pass'],
  ['status == 404', { status: 404 }, 'pass'],
  ['seconds < 1 && seconds * 1000 > 200', {}, 'pass'],
  ['seconds + 0.5 == 1.5', { seconds: 1 }, 'pass'],
  ['headers["X-API-Version"] == "2"', { headers: { 'x-api-version': '2' } }, 'pass'],
  ['headers.etag == "a"', {}, 'fail', 'the field etag is missing'],
  ['json.total == 3 && json.price < 10', { body: '{"total":3,"price":9.5}' }, 'pass'],
  ['json.error == null', { body: '{"error":null}' }, 'pass'],
  ['json == 3', { body: '3' }, 'pass'],
  ['json.all(item, item.ok)', { body: '[{"ok":true},{"ok":false}]' }, 'fail'],
  ['json.colour == "red"', { body: '{}' }, 'fail', 'the field colour is missing'],
  ['json.ok', { body: '<html>' }, 'fail', 'the body is not JSON'],
  ['!has(json.error)', { body: '<html>' }, 'fail', 'the body is not JSON'],
  ['json == null', { body: '<html>' }, 'fail', 'the body is not JSON'],
  ['status == 204 || json.ok', { status: 204 }, 'pass'],
  ['json.ok', { body: '{"ok":"yes"}' }, 'fail', 'not true or false'],
  ['!body.contains("error")', { isTruncated: true }, 'unknown', 'over the limit of 4 MiB'],
  ['headers.a == "json body"', { isTruncated: true, headers: { a: 'json body' } }, 'pass'],
])('expect %j on %j is %s', (expression, overrides, outcome, summary = '') => {
  expect(assessResponse({ expect: expression }, response(overrides))).toMatchObject({
    outcome,
    summary: expect.stringContaining(summary),
  })
})

test.each([
  '"a".matches(json.text)',
  'int(json.text) == 1',
  'json[json.text] == 1',
  'timestamp(json.text) > timestamp(0)',
  'duration(json.text) > duration("1s")',
])('the summary of %j does not quote the body', (expression) => {
  const body = '{"text":"(hunter2"}'
  const { outcome, summary } = assessResponse({ expect: expression }, response({ body }))
  expect(outcome).toBe('fail')
  expect(summary).not.toContain('hunter2')
})

function vector(...values: string[]) {
  const result = values.map((value, index) => ({ metric: { pod: `p${index}` }, value: [0, value] }))
  return success('vector', result)
}

function success(resultType: string, result: unknown) {
  return { body: JSON.stringify({ status: 'success', data: { resultType, result } }) }
}

function failure(status: number, error: string) {
  return { status, body: JSON.stringify({ status: 'error', error }) }
}

test.each<[string, Partial<CheckResponse>, string, string, object?]>([
  ['every series holds', vector('0', '0.4'), 'pass', 'pass', { value: 0 }],
  ['a scalar', success('scalar', [0, '0.1']), 'pass', 'pass', { value: 0.1 }],
  [
    'one series fails',
    vector('0', '0.9'),
    'fail',
    'fail',
    { value: 0.9, podName: 'p1', summary: '0.9 for {pod="p1"}' },
  ],
  ['infinity', vector('+Inf'), 'fail', 'fail'],
  ['negative infinity', vector('-Inf'), 'pass', 'pass'],
  ['a failure beside NaN', vector('NaN', '0.9'), 'fail', 'fail'],
  ['a pass beside NaN', vector('NaN', '0.1'), 'unknown', 'pass'],
  ['NaN', vector('NaN'), 'unknown', 'pass'],
  ['no series', vector(), 'unknown', 'pass', { summary: 'no data' }],
  [
    'a native histogram',
    success('vector', [{ metric: {}, histogram: [0, {}] }]),
    'unknown',
    'unknown',
    { invalidKey: 'query' },
  ],
  ['a range', success('matrix', []), 'unknown', 'unknown', { invalidKey: 'query' }],
  ['a parse error', failure(400, 'parse error'), 'unknown', 'unknown', { invalidKey: 'query' }],
  ['wrong credentials', { status: 401 }, 'unknown', 'unknown', { invalidKey: 'headers' }],
  ['a wrong path', { status: 404 }, 'unknown', 'unknown', { invalidKey: 'prometheus' }],
  ['an overloaded server', failure(503, 'timed out'), 'unknown', 'unknown'],
  ['a login page', { body: '<html>' }, 'unknown', 'unknown'],
  ['a result that is no list', success('vector', 'x'), 'unknown', 'unknown'],
])('a query that gives %s', (_, overrides, outcome, outcomeIfNoDataPasses, details = {}) => {
  const assess = (noData: 'wait' | 'pass') =>
    assessQueryResponse({ expect: 'value < 0.5', noData }, response(overrides))

  expect(assess('wait')).toMatchObject({ outcome, ...details })
  expect(assess('pass').outcome).toBe(outcomeIfNoDataPasses)
})

test.each([
  [['web-2', 'web-1'], 'web-1|web-2'],
  [['web.v2-1'], 'web[.]v2-1'],
  [['a"} or up{b="$&'], 'a[.][.][.]or[.]up[.]b[.][.][.][.]'],
  [[], 'no_pods'],
])('the pods %j become the pattern %j', (pods, pattern) => {
  const variables = { namespace: 'shop', pods, stablePods: ['old'] }
  expect(resolveQuery('$namespace $pods ${stable_pods} $1', variables)).toBe(
    `shop ${pattern} old $1`,
  )
})
