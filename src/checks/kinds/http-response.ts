// Decides whether a response meets an `http` check's `expect`. It does no I/O.
import { type CelResult, type CelScope, evaluateExpression } from '../../model/cel.js'
import { formatDuration } from '../../model/duration.js'
import { parseJson } from '../../model/json.js'
import type { HttpCheck } from '../core/check.js'
import type { Sample } from '../core/sample.js'
import type { CheckResponse } from '../io/http-request.js'
import { MAX_BODY_MIB } from '../targets/request.js'

// The numbers are `dyn`, because CEL refuses `value == 0` for a double.
export const RESPONSE_SCOPE: CelScope = {
  types: {
    status: 'int',
    headers: 'map<string, string>',
    body: 'string',
    json: 'dyn',
    seconds: 'dyn',
  },
  hint: 'the variables are status, headers, body, json and seconds; text needs quotes',
}

const QUOTED_TEXT = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g

export function assessResponse(
  { expect }: Pick<HttpCheck, 'expect'>,
  response: CheckResponse,
): Sample {
  const { status, body, isTruncated, seconds } = response
  const summary = `status ${status} after ${formatDuration(seconds * 1000)}`
  const sample = { summary, value: status, output: { kind: 'body', text: body } } as const
  if (!expect) return { ...sample, outcome: status >= 200 && status < 300 ? 'pass' : 'fail' }

  const code = expect.replace(QUOTED_TEXT, '""')
  const uses = (variable: string): boolean => new RegExp(`(?<![.\\w])${variable}\\b`).test(code)
  if (isTruncated && (uses('body') || uses('json'))) {
    return {
      ...sample,
      outcome: 'unknown',
      summary: `${summary}, with a body over the limit of ${MAX_BODY_MIB} MiB`,
      next: 'check a smaller response, or only its status and headers.',
    }
  }
  const json = uses('json') ? parseJson(body) : null
  const headers = withSpellingsOf(expect, response.headers)
  // Without the variable, even `!has(json.error)` fails for an error page.
  const values = {
    status: BigInt(status),
    headers,
    body,
    seconds,
    ...(json !== undefined && { json }),
  }
  const result = evaluateExpression(RESPONSE_SCOPE, expect, values)
  if (result.isTrue) return { ...sample, outcome: 'pass' }
  const cause = json === undefined ? 'the body is not JSON' : explain(result)
  return { ...sample, outcome: 'fail', summary: cause ? `${summary}, and ${cause}` : summary }
}

/** Header names are case-insensitive, so each header also gets the spellings that `expression` uses. */
function withSpellingsOf(
  expression: string,
  headers: CheckResponse['headers'],
): CheckResponse['headers'] {
  const spellings = (expression.match(/[\w-]+/g) ?? [])
    .filter((word) => Object.hasOwn(headers, word.toLowerCase()))
    .map((word) => [word, headers[word.toLowerCase()] ?? ''] as const)
  return { ...headers, ...Object.fromEntries(spellings) }
}

function explain(result: CelResult): string | undefined {
  if ('missing' in result) return `the field ${result.missing} is missing`
  // CEL's message can quote the response, after its first colon.
  return 'error' in result
    ? `expect could not be evaluated (${result.error.replace(/:.*/, '')})`
    : undefined
}
