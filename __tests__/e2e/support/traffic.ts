// Real traffic for a scenario: Service routing, DNS, a gateway and Prometheus.
import { callApi } from '../../../lab/lab.mjs'
import { enableTraffic, getInLab, PROMETHEUS_URL } from '../../../lab/traffic/connect.mjs'
import { sendRequests, type Answer, type RequestOptions } from '../../../lab/traffic/requests.mjs'
import type { TestContext } from './test-context.js'

export { ERROR_RATE_CHECK, WORK_CHECK } from '../../../lab/traffic/checks.mjs'
export { PROMETHEUS_URL, type Answer }

export type Requests = Awaited<ReturnType<typeof sendRequests>>

/** Call this before a scenario uses an HTTPRoute, DNS or Prometheus. The first call starts them. */
export function useTraffic(t: TestContext): Promise<void> {
  return enableTraffic(t.lab)
}

/** Sends requests to the web app, which must be deployed, until `stop` or the scenario's end. */
export async function startRequests(t: TestContext, options?: RequestOptions): Promise<Requests> {
  await useTraffic(t)
  const requests = await sendRequests(t.lab, t.namespace, options)
  t.defer(requests.stop)
  return requests
}

/** The share of `answers`, from 0 to 1, that came from `version`. */
export function shareOf(answers: Answer[], version: string): number {
  return answers.filter((answer) => answer.version === version).length / answers.length
}

/** Runs an instant query on the lab's Prometheus, and returns the value of each series. */
export async function queryPrometheus(t: TestContext, query: string): Promise<number[]> {
  const service = await callApi(t.lab, 'GET', '/api/v1/namespaces/lab/services/prometheus')
  const { status, body } = await getInLab(t.lab, {
    address: `${service.spec.clusterIP}:${service.spec.ports[0].port}`,
    path: `/api/v1/query?${new URLSearchParams({ query })}`,
  })
  if (status !== 200) throw new Error(`Prometheus answered with status ${status}: ${body}`)
  const series: { value: [number, string] }[] = JSON.parse(body).data.result
  return series.map(({ value }) => Number(value[1]))
}
