// Tests the lab's traffic, because "no request failed" means nothing unless failures are noticed.
import { expect } from '@jest/globals'
import {
  httpRoute,
  ingress,
  queryPrometheus,
  scenario,
  shareOf,
  startRequests,
  useTraffic,
  webApp,
  WORK_PATH,
} from './support/index.js'

scenario('a Service routes requests by address and by name, until it has no pods', async (t) => {
  await t.given(webApp({ drainSeconds: 0 }))
  const requests = await startRequests(t)
  const url = `http://web.${t.namespace}.svc.cluster.local${WORK_PATH}`

  expect(shareOf(await requests.next(5), '1')).toBe(1)
  expect(await t.kubectl(`exec deployment/web -- wget -qO- ${url}`)).toContain('"version":"1"')
  expect(requests.failures()).toEqual([])

  await t.kubectl('scale deployment/web --replicas 0')
  await t.until(() => requests.failures().some(({ error }) => error === 'ECONNREFUSED'))
})

scenario('the gateway splits requests by the weights of an HTTPRoute', async (t) => {
  await useTraffic(t)
  const route = httpRoute(t.namespace).replace(
    'backendRefs:',
    'backendRefs:\n        - { name: other, port: 80, weight: 3 }',
  )
  await t.given(webApp() + webApp({ name: 'other', version: '2' }) + route)
  const requests = await startRequests(t, { via: 'gateway' })
  await t.until(() => new Set(requests.answers.flatMap(({ version }) => version ?? [])).size === 2)

  // The gateway starts its rotation again whenever another test changes a Service.
  expect(Math.abs(shareOf(await requests.next(40), '2') - 0.75)).toBeLessThan(0.2)
})

scenario('a ready app fails requests through an Ingress, and Prometheus counts them', async (t) => {
  await useTraffic(t)
  await t.given(webApp({ errorPercent: 100 }) + ingress(t.namespace))
  const requests = await startRequests(t, { via: 'gateway' })
  const failed = `requests_total{namespace="${t.namespace}",code="500"}`

  expect(await requests.next(1)).toMatchObject([{ status: 500, version: '1' }])
  await t.until(async () => (await queryPrometheus(t, `${failed} > 1`)).length > 0)
  expect(await t.kubectl('logs deployment/web')).toContain('version 1 failed a request')
})
