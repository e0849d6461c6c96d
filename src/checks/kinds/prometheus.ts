import type { PrometheusCheck } from '../core/check.js'
import type { Sample } from '../core/sample.js'
import { type CheckRequest, NoResponseError } from '../io/http-request.js'
import { newPodsOf } from '../targets/new-pods.js'
import { chooseBackend, type SampleContext, send, toUnknownSample } from '../targets/request.js'
import type { ResolvedCheck } from '../targets/target.js'
import { type QueryVariables, resolveQuery, usesNewPods } from './prometheus-query.js'
import { assessQueryResponse } from './prometheus-response.js'

const QUERY_PATH = '/api/v1/query'

// Some proxies in front of Prometheus allow only GET, and others limit a URL to 4 or 8 kB.
const MAX_URL_LENGTH = 4000

/** Takes one sample of a `prometheus` check. A fault of Prometheus is never a failure. */
export async function samplePrometheus(
  context: SampleContext,
  check: ResolvedCheck<PrometheusCheck>,
  { turn, variables }: { turn: number; variables: QueryVariables },
): Promise<Sample> {
  const query = resolveQuery(check.query, variables)
  const detail = `Query: ${query}`
  try {
    const backend = await chooseBackend(context, check.target, turn)
    const response = await send(context, toRequest(check, query), backend, check.timeout)
    const { podName, ...sample } = assessQueryResponse(check, response)
    const pods = context.rollouts ? newPodsOf(context.rollouts()) : []
    const isAboutAllPods = podName === undefined && usesNewPods(check)
    const pod = isAboutAllPods ? pods[0] : pods.find(({ metadata }) => metadata.name === podName)
    return { ...sample, detail, pod }
  } catch (error) {
    if (!(error instanceof NoResponseError)) return { ...toUnknownSample(error), detail }
    const summary = `no response from Prometheus: ${error.message}`
    return {
      outcome: 'unknown',
      summary,
      detail,
      next: 'check the URL, and that Prometheus is up.',
    }
  }
}

function toRequest({ url: base, headers }: PrometheusCheck, query: string): CheckRequest {
  const url = new URL(base)
  const path = url.pathname.replace(/\/+$/, '')
  url.pathname = path.endsWith(QUERY_PATH) ? path : path + QUERY_PATH
  const withQuery = new URL(url)
  withQuery.searchParams.set('query', query)
  if (withQuery.href.length <= MAX_URL_LENGTH) return { url: withQuery, method: 'GET', headers }
  return {
    url,
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams({ query }).toString(),
  }
}
