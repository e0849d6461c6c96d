// Checks that a deploy puts little load on the API server, by counting requests rather than timing.
import { expect } from '@jest/globals'
import {
  apiGet,
  configMap,
  deployment,
  jsonDocument,
  podBinding,
  type ProxiedRequest,
  scenario,
  secret,
  waitForLog,
} from './support/index.js'

const scaledToZero = (name: string) => deployment({ name, spec: 'replicas: 0' })
const names = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`)
const serviceAccount = (name: string, labels = {}) =>
  jsonDocument({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, labels } })
const isList = ({ method, path }: ProxiedRequest) =>
  method === 'GET' && /\/namespaces\/[^/]+\/[^/]+$/.test(path)

/** A Deployment whose pod stays Pending, with no events, until the test binds it to a node. */
const NEVER_SCHEDULED = deployment({ pod: 'schedulerName: none' })
const WATCHED_RESOURCES = ['deployments', 'replicasets', 'pods', 'events']

const isWatching = (requests: ProxiedRequest[], plural: string) =>
  requests.some(({ isWatch, path, status }) => isWatch && status === 200 && path.endsWith(plural))

/** The requests that repeat an earlier one, ignoring parameters such as `resourceVersion`. */
function findRepeatedRequests(requests: ProxiedRequest[]): string[] {
  const keys = requests.map(({ method, path, query, isWatch, isDryRun }) =>
    [
      isWatch ? 'WATCH' : method,
      isDryRun && '(dry run)',
      path,
      query.labelSelector,
      query.fieldSelector,
    ]
      .filter(Boolean)
      .join(' '),
  )
  return keys.filter((key, index) => keys.indexOf(key) !== index)
}

scenario(
  'an unchanged deploy makes no writes, no discovery requests and no reads by name',
  async (t) => {
    const manifest = names(6).map(scaledToZero).join('')
    await t.given(manifest)
    const proxy = await t.faultProxy()

    const run = await t.deploy(manifest, {}, proxy)

    expect(run.outputs).toMatchObject({ phase: 'Completed', changed: 'false' })
    const otherRequests = proxy.requests.filter((request) => !request.isDryRun && !isList(request))
    expect(otherRequests.map(({ url }) => url)).toEqual([])
    expect(proxy.requests.filter(({ isDryRun }) => isDryRun)).toHaveLength(6)
  },
)

scenario("the namespace's other pods, Secrets and ConfigMaps are never listed", async (t) => {
  const config = names(5).flatMap((name) => [configMap({}, name), secret({}, name)])
  const proxy = await t.faultProxy()

  await t.given(scaledToZero('web') + config.join(''), {}, proxy)

  const lists = proxy.requests.filter(isList)
  const largeKindLists = lists.filter(({ path }) =>
    /(pods|replicasets|secrets|configmaps)$/.test(path),
  )
  expect(new Set(largeKindLists.map(({ query }) => query.labelSelector))).toEqual(
    new Set(['app=web']),
  )
  expect(lists.filter(({ isWatch, query }) => !isWatch && !query.limit)).toEqual([])
})

scenario('objects beyond the first page of a list are found', async (t) => {
  const otherAccounts = names(7).map((name) => serviceAccount(`b${name}`))
  const ourAccounts = (labels = {}) =>
    ['a', 'x', 'y', 'z'].map((name) => serviceAccount(name, labels)).join('')
  await t.apply(otherAccounts.join(''))
  await t.given(ourAccounts())

  const run = await t.deploy(ourAccounts({ version: '2' }))

  expect(JSON.parse(run.outputs.resources)).toMatchObject(Array(4).fill({ action: 'Configured' }))
})

scenario('no request is repeated while nothing changes', async (t) => {
  const { kubeconfig, requests } = await t.faultProxy()
  const running = t.start(NEVER_SCHEDULED, {}, { kubeconfig })

  // The run logs this line after 30 s, which is before it renews a quiet watch at 45 s.
  await waitForLog(t, running, 'Still waiting for')

  expect(findRepeatedRequests(requests)).toEqual([])
  expect(WATCHED_RESOURCES.filter((plural) => !isWatching(requests, plural))).toEqual([])
  expect(running.child.exitCode).toBeNull()
})

// A client that polls has to repeat a request to see the change, however long its period is.
scenario('a finished rollout is noticed through a watch, with no repeated request', async (t) => {
  const { kubeconfig, requests } = await t.faultProxy()
  const running = t.start(NEVER_SCHEDULED, {}, { kubeconfig })
  await t.until(() => requests.some(({ path }) => path.endsWith('/events')))
  const pendingPod = await t.until(async () => (await apiGet(t, 'pods')).items[0])

  await t.kubectl('create -f -', podBinding(pendingPod.metadata.name, 'virtual'))

  expect((await running.done).outputs.phase).toBe('Completed')
  expect(findRepeatedRequests(requests)).toEqual([])
})
