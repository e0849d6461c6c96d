// What makes a deploy quick and light on the server, counted in requests rather than timed.
import { expect } from '@jest/globals'
import { configMap, deployment, object, scenario, secret } from './support/index.js'
import type { ProxiedRequest } from './support/proxy.js'

const idle = (name: string) => deployment({ name, spec: 'replicas: 0' })
const names = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`)
const account = (name: string, labels = {}) =>
  object({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, labels } })
const isList = ({ method, path }: ProxiedRequest) =>
  method === 'GET' && /\/namespaces\/[^/]+\/[^/]+$/.test(path)

scenario('an unchanged deploy needs no write, no discovery and no read by name', async (t) => {
  const manifest = names(6).map(idle).join('')
  await t.given(manifest)
  const proxy = await t.faultProxy()

  const run = await t.deploy(manifest, {}, proxy)

  expect(run.outputs).toMatchObject({ phase: 'Completed', changed: 'false' })
  const others = proxy.requests.filter((request) => !request.isDryRun && !isList(request))
  expect(others.map(({ url }) => url)).toEqual([])
  expect(proxy.requests.filter(({ isDryRun }) => isDryRun)).toHaveLength(6)
})

scenario("the namespace's other pods, Secrets and ConfigMaps are never asked for", async (t) => {
  const config = names(5).flatMap((name) => [configMap({}, name), secret({}, name)])
  const proxy = await t.faultProxy()

  await t.given(idle('web') + config.join(''), {}, proxy)

  const lists = proxy.requests.filter(isList)
  const bulky = lists.filter(({ path }) => /(pods|replicasets|secrets|configmaps)$/.test(path))
  expect(new Set(bulky.map(({ query }) => query.labelSelector))).toEqual(new Set(['app=web']))
  expect(lists.filter(({ isWatch, query }) => !isWatch && !query.limit)).toEqual([])
})

scenario('objects that lie beyond the first page of a crowded namespace are found', async (t) => {
  const crowd = names(7).map((name) => account(`b${name}`))
  const ours = (labels = {}) => ['a', 'x', 'y', 'z'].map((name) => account(name, labels)).join('')
  await t.apply(crowd.join(''))
  await t.given(ours())

  const run = await t.deploy(ours({ version: '2' }))

  expect(JSON.parse(run.outputs.resources)).toMatchObject(Array(4).fill({ action: 'Configured' }))
})

scenario('no request is made while nothing changes', async (t) => {
  const proxy = await t.faultProxy()
  const running = t.start(deployment({ pod: 'schedulerName: none' }), {}, proxy)
  await t.until(() => proxy.requests.some(({ isWatch, path }) => isWatch && /events$/.test(path)))
  await t.until(() => performance.now() - proxy.requests.at(-1)!.time > 5000, 30)

  expect(running.child.exitCode).toBeNull()
})
