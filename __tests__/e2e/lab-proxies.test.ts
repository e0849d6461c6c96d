// Tests the lab's proxies themselves, because other tests rely on the faults that they inject.
import { expect } from '@jest/globals'
import { callApi, openRequest } from '../../lab/lab.mjs'
import { configMap, failFirst, type Fault, pod, scenario } from './support/index.js'

const configMapsPath = (t) => `/api/v1/namespaces/${t.namespace}/configmaps`
/** The lab's connection details, changed to connect through `proxy`. */
const labBehind = (t, proxy) => ({ ...t.lab, port: proxy.port })

// kubectl's errors when the connection drops before a response, during its body, or during a watch.
const NO_RESPONSE = /Post "https:[^"]+": (EOF|unexpected EOF|.*connection reset by peer)/
const TRUNCATED_BODY = /error when reading response body.*(unexpected EOF|connection reset by peer)/
const BROKEN_STREAM = /^error: (unexpected EOF|read tcp .*connection reset by peer)$/m

for (const http2 of [false, true]) {
  scenario(
    `the fault proxy injects each fault, then forwards a write (http2: ${http2})`,
    async (t) => {
      const faults: Fault[] = [
        { code: 400, message: 'not today' },
        'reset',
        'cut-body',
        'lose-reply',
      ]
      const proxy = await t.faultProxy(
        async ({ isWrite }) => (isWrite ? faults.shift() : undefined),
        { http2 },
      )
      const create = (name) =>
        t.kubectl(`--kubeconfig ${proxy.kubeconfig} create configmap ${name}`)

      await expect(create('refused')).rejects.toThrow('not today')
      await expect(create('reset')).rejects.toThrow(NO_RESPONSE)
      await expect(create('cut')).rejects.toThrow(TRUNCATED_BODY)
      await expect(create('lost')).rejects.toThrow(NO_RESPONSE)
      await create('passed')

      const created = (await t.get('configmaps')).items.map(({ metadata }) => metadata.name)
      expect(created.filter((name) => name !== 'kube-root-ca.crt')).toEqual([
        'cut',
        'lost',
        'passed',
      ])
      const writes = proxy.requests.filter(({ isWrite }) => isWrite)
      expect(writes.map(({ status }) => status)).toEqual([undefined, undefined, 201, 201, 201])
      expect(':authority' in writes[0].headers).toBe(http2)
    },
  )

  scenario(
    `the fault proxy expires one watch and silences another (http2: ${http2})`,
    async (t) => {
      const faults: Fault[] = ['expired-watch', 'silent-watch']
      const proxy = await t.faultProxy(() => faults.shift(), { http2 })
      const watch = `--kubeconfig ${proxy.kubeconfig} get --raw ${configMapsPath(t)}?watch=1`
      await t.apply(configMap({ a: '1' }))

      expect(JSON.parse(await t.kubectl(watch))).toMatchObject({
        type: 'ERROR',
        object: { code: 410 },
      })

      // The silent watch stays open while a normal watch receives the event, until the proxy is cut.
      const silentWatch = t.kubectl(watch).catch((error) => error.message)
      await t.until(() => proxy.requests.length >= 2)
      expect(await t.kubectl(`${watch}&timeoutSeconds=1`)).toContain('ADDED')
      proxy.cut()

      expect(await silentWatch).toMatch(BROKEN_STREAM)
      expect(await silentWatch).not.toContain('ADDED')
      expect(proxy.requests.map(({ isWatch, fault, status }) => [isWatch, fault, status])).toEqual([
        [true, 'expired-watch', undefined],
        [true, 'silent-watch', undefined],
        [true, undefined, 200],
      ])
    },
  )
}

scenario('a hanging request fails when the proxy drops its connections', async (t) => {
  const proxy = await t.faultProxy(failFirst(1, () => true, 'hang'))

  const response = callApi(labBehind(t, proxy), 'GET', '/version')
  await t.until(() => proxy.requests.length)
  proxy.cut()

  await expect(response).rejects.toMatchObject({ code: 'ECONNRESET' })
})

scenario("the fault proxy can skew the server's clock", async (t) => {
  const proxy = await t.faultProxy(undefined, { clockSkewSeconds: 3600 })

  const response = await openRequest(labBehind(t, proxy), 'GET', '/version')

  expect((Date.parse(response.resume().headers.date) - Date.now()) / 3_600_000).toBeCloseTo(1, 1)
})

scenario('the delay proxy delays a request by at least the round-trip time', async (t) => {
  const proxy = await t.delayProxy(200)
  const started = performance.now()

  expect(await callApi(labBehind(t, proxy), 'GET', '/version')).toMatchObject({ major: '1' })
  expect(performance.now() - started).toBeGreaterThan(200)
})

scenario(
  'the fault proxy passes a WebSocket through, and records it',
  async (t) => {
    await t.given(pod())
    const { kubeconfig, requests } = await t.faultProxy()

    expect(await t.kubectl(`--kubeconfig ${kubeconfig} exec web -- echo hello`)).toBe('hello')
    expect(requests.map(({ headers }) => headers.upgrade)).toContain('websocket')
  },
  // Before this version, kubectl uses SPDY.
  { since: '1.30' },
)
