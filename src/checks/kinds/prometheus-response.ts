// Decides whether a query's result meets a `prometheus` check's `expect`. It does no I/O.
import { type CelScope, evaluateExpression } from '../../model/cel.js'
import { dig, digMap, digString, type JsonMap, parseJson } from '../../model/json.js'
import { formatList } from '../../model/text.js'
import type { PrometheusCheck } from '../core/check.js'
import type { Sample } from '../core/sample.js'
import type { CheckResponse } from '../io/http-request.js'
import { MAX_BODY_MIB } from '../targets/request.js'

// The number is `dyn`, because CEL refuses `value == 0` for a double.
export const VALUE_SCOPE: CelScope = { types: { value: 'dyn' }, hint: 'the only variable is value' }

interface Series {
  labels: JsonMap
  value: number
}

/** A sample of a query, and the `pod` label of the series that decided it. */
export type QuerySample = Sample & { podName?: string }

export function assessQueryResponse(
  check: Pick<PrometheusCheck, 'expect' | 'noData'>,
  { status, body, isTruncated }: CheckResponse,
): QuerySample {
  const json = parseJson(body)
  const resultType = digString(json, 'data', 'resultType')
  if (status === 200 && dig(json, 'status') === 'success' && resultType) {
    const series = toSeries(resultType, dig(json, 'data', 'result'))
    if (series) return assessSeries(check, series)
    return rejected(
      'query',
      `the query does not return numbers, but a ${resultType === 'vector' ? 'histogram' : resultType}`,
      'wrap it in a function such as rate(), avg_over_time() or histogram_quantile().',
    )
  }
  const error = digString(json, 'error')
  if (error && (status === 400 || status === 422)) {
    return rejected('query', `Prometheus rejects the query: ${error}`, 'correct the query.')
  }
  const summary = `Prometheus answered with status ${status}`
  if (status === 401 || status === 403) {
    return rejected('headers', summary, 'give the check valid credentials in `headers`.')
  }
  if (status === 404) {
    return rejected('prometheus', summary, 'give the URL that comes before /api/v1/query.')
  }
  const cause = isTruncated ? `more than ${MAX_BODY_MIB} MiB` : (error ?? 'no query result')
  return { outcome: 'unknown', summary: `${summary} and ${cause}` }
}

function rejected(key: string, summary: string, next: string): Sample {
  return { outcome: 'unknown', summary, next, invalidKey: key }
}

function toSeries(resultType: string, result: unknown): Series[] | undefined {
  // A sample is a timestamp and a number as text.
  const toNumber = (sample: unknown): number =>
    Number(digString(sample, 1)?.replace(/Inf$/, 'Infinity'))
  if (resultType === 'scalar') return [{ labels: {}, value: toNumber(result) }]
  if (resultType !== 'vector' || !Array.isArray(result)) return undefined
  if (result.some((series) => dig(series, 'histogram'))) return undefined
  return result.map((series) => ({
    labels: digMap(series, 'metric'),
    value: toNumber(dig(series, 'value')),
  }))
}

/** One series that fails decides the sample, even if others have no data. */
function assessSeries(
  { expect, noData }: Pick<PrometheusCheck, 'expect' | 'noData'>,
  series: readonly Series[],
): QuerySample {
  const numbers = series.filter(({ value }) => !Number.isNaN(value))
  const failing = numbers.filter(
    ({ value }) => !evaluateExpression(VALUE_SCOPE, expect, { value }).isTrue,
  )
  const [firstFailing] = failing
  if (firstFailing) {
    const { value, labels } = firstFailing
    const podName = digString(labels, 'pod')
    return { outcome: 'fail', summary: describeSeries(failing), value, podName }
  }
  const value = numbers[0]?.value
  const summary = series.length > 0 ? describeSeries(series) : 'no data'
  const hasAllData = series.length > 0 && numbers.length === series.length
  if (hasAllData || noData === 'pass') return { outcome: 'pass', summary, value }
  return {
    outcome: 'unknown',
    summary,
    value,
    next: "check the query's metric and labels, and that the new pods get traffic and are scraped. If no data is normal, set `no-data: pass`.",
  }
}

function describeSeries(series: readonly Series[]): string {
  const describe = ({ labels, value }: Series): string => {
    const pairs = Object.entries(labels).map(([name, text]) => `${name}=${JSON.stringify(text)}`)
    return `${Number(value.toPrecision(6))}${pairs.length > 0 ? ` for {${pairs.join(', ')}}` : ''}`
  }
  return formatList(series.map(describe), 3)
}
