// Turns one entry of the list into a check, with its defaults filled in.
import { METHODS } from 'node:http'
import { unescape } from 'node:querystring'
import { evaluateExpression } from '../../model/cel.js'
import { oneLine } from '../../model/sanitize.js'
import { suggest } from '../../model/suggest.js'
import * as formats from '../../settings/formats.js'
import type { Check, HttpCheck, PrometheusCheck, RunCheck } from '../core/check.js'
import { RESPONSE_SCOPE } from '../kinds/http-response.js'
import { findQueryMistake, nameQuery } from '../kinds/prometheus-query.js'
import { VALUE_SCOPE } from '../kinds/prometheus-response.js'
import type { CheckFields } from './fields.js'

const COMMON_KEYS = ['name', 'timeout', 'failures']
const KEYS: Record<Check['kind'], string[]> = {
  http: ['http', 'method', 'headers', 'body', 'expect', 'interval', ...COMMON_KEYS],
  prometheus: ['prometheus', 'query', 'headers', 'expect', 'no-data', 'interval', ...COMMON_KEYS],
  run: ['run', 'forward', ...COMMON_KEYS],
}
const PARSERS = { http: parseHttp, prometheus: parsePrometheus, run: parseRun }
const KINDS = Object.keys(KEYS) as Check['kind'][]

const SAMPLED_DEFAULTS = { interval: 5000, timeout: 10_000, failures: 3 }
const RUN_DEFAULTS = { interval: 5000, timeout: 600_000, failures: 1 }
const MIN_INTERVAL_MS = 100
const MAX_NAME_LENGTH = 80

/** Adds each mistake to `fields.problems`. The check may be used only if there is none. */
export function parseCheck(fields: CheckFields): Check | undefined {
  const [kind, otherKind] = KINDS.filter((each) => fields.has(each))
  if (!kind) rejectMissingKind(fields)
  else if (otherKind) {
    const next = 'start each check with a dash of its own.'
    fields.reject(otherKind, `one check has both ${kind} and ${otherKind}`, next)
  }
  if (!kind || otherKind) return undefined

  for (const key of Object.keys(fields.values).filter((each) => !KEYS[kind].includes(each))) {
    const suggestion = suggest(key, KEYS[kind])
    const next = suggestion ? `did you mean ${suggestion}?` : `use only ${KEYS[kind].join(', ')}.`
    fields.reject(key, `${quoteKey(key)} is not a key of ${kind} checks`, next)
  }
  return PARSERS[kind](fields)
}

function rejectMissingKind(fields: CheckFields): void {
  for (const key of Object.keys(fields.values)) {
    const kind = suggest(key, KINDS)
    if (!kind) continue
    fields.reject(key, `${quoteKey(key)} is not a key`, `did you mean ${kind}?`)
    return
  }
  const next = 'write a check such as `- http: http://web/`, and indent its other keys to match.'
  fields.reject(undefined, 'a check needs one of the keys http, prometheus and run', next)
}

/** A missing colon or quote can turn a credential into part of a key. */
function quoteKey(key: string): string {
  return /^[\w-]{1,30}$/.test(key) ? `"${key}"` : 'this'
}

function parseHttp(fields: CheckFields): HttpCheck | undefined {
  const { body, headers: bodyHeaders } = parseBody(fields)
  const method = fields.text('method')?.toUpperCase() ?? (body === undefined ? 'GET' : 'POST')
  if (!METHODS.includes(method) || method === 'CONNECT') {
    fields.reject('method', 'method is not an HTTP method', 'write GET or POST, for example.')
  }
  const { url, headers } = parseEndpoint(fields, 'http')
  // The query string may hold a credential.
  const common = parseCommon(fields, `${method} ${url?.split(/[?#]/)[0] ?? ''}`, SAMPLED_DEFAULTS)
  const expect = fields.expression('expect', RESPONSE_SCOPE)
  if (!url) return undefined
  const request = { url, method, body, headers: { ...bodyHeaders, ...headers } }
  return { kind: 'http', ...common, ...request, expect }
}

/** A map or a list is sent as JSON. */
function parseBody({ values: { body } }: CheckFields): Pick<HttpCheck, 'body' | 'headers'> {
  if (body === undefined || body === null) return { headers: {} }
  if (typeof body === 'string') return { body, headers: {} }
  return { body: JSON.stringify(body), headers: { 'content-type': 'application/json' } }
}

function parsePrometheus(fields: CheckFields): PrometheusCheck | undefined {
  for (const key of ['query', 'expect'].filter((each) => !fields.has(each))) {
    const next = 'give it a `query`, and a condition such as `expect: value < 0.01`.'
    fields.reject('prometheus', `a prometheus check needs ${key}`, next)
  }
  const { url, headers } = parseEndpoint(fields, 'prometheus')
  const query = fields.text('query')
  const mistake = query && findQueryMistake(query)
  if (mistake) fields.reject('query', mistake.message, mistake.next)

  const expect = fields.expression('expect', VALUE_SCOPE)
  // `value` may be compared with ints and doubles alike, so only evaluating it finds a wrong type.
  const trial = expect === undefined ? {} : evaluateExpression(VALUE_SCOPE, expect, { value: 0.5 })
  if ('error' in trial || 'missing' in trial) {
    const next = 'compare `value` with a number, such as `value < 0.01`.'
    fields.reject('expect', 'expect cannot be evaluated for a number', next)
  }
  const noData = fields.parse('no-data', formats.oneOf('wait', 'pass')) ?? 'wait'
  const common = parseCommon(fields, nameQuery(query ?? ''), SAMPLED_DEFAULTS)
  if (!url || !query || !expect) return undefined
  return { kind: 'prometheus', ...common, url, headers, query, expect, noData }
}

function parseRun(fields: CheckFields): RunCheck | undefined {
  const command = fields.text('run')
  const url = fields.url('forward')
  if (url?.username || url?.password) {
    fields.reject(
      'forward',
      'forward has a user name',
      'remove it from the URL, and give the credentials to the command instead.',
    )
  }
  // Only the first few plain words, because a flag's value or a variable may be a credential.
  const words = /^(?:[\w./][\w./:-]{0,29}(?: +|$)){1,3}/.exec(command?.split('\n')[0] ?? '')
  const common = parseCommon(fields, words?.[0] ?? 'command', RUN_DEFAULTS)
  return command === undefined ? undefined : { kind: 'run', ...common, command, url: url?.href }
}

/** Moves a user name and password from the URL into a header, where they are redacted. */
function parseEndpoint(
  fields: CheckFields,
  key: string,
): { url?: string; headers: Record<string, string> } {
  const url = fields.url(key)
  const headers = fields.headers('headers')
  if (!url || url.username + url.password === '') return { url: url?.href, headers }
  const credential = unescape(`${url.username}:${url.password}`)
  const authorization = `Basic ${Buffer.from(credential).toString('base64')}`
  Object.assign(url, { username: '', password: '' })
  return { url: url.href, headers: { authorization, ...headers } }
}

function parseCommon(
  fields: CheckFields,
  defaultName: string,
  defaults: typeof SAMPLED_DEFAULTS,
): Pick<Check, 'name' | 'file' | 'lines' | 'interval' | 'timeout' | 'failures'> {
  const interval = fields.parse('interval', formats.duration) ?? defaults.interval
  if (interval < MIN_INTERVAL_MS) {
    fields.reject('interval', 'interval is too short', `write ${MIN_INTERVAL_MS}ms or more.`)
  }
  return {
    ...fields.source,
    name: oneLine(fields.text('name') ?? defaultName, MAX_NAME_LENGTH),
    interval,
    timeout: fields.parse('timeout', formats.positiveDuration) ?? defaults.timeout,
    failures: fields.parse('failures', formats.wholeNumber(1)) ?? defaults.failures,
  }
}
