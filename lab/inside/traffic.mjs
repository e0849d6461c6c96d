// The lab's side of traffic.sock, an HTTP server on a Unix socket. Its clients are in lab/traffic/.
import { existsSync } from 'node:fs'
import { createServer, request as sendRequest } from 'node:http'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { text } from 'node:stream/consumers'
import { callApi } from '../lab.mjs'
import { until } from '../until.mjs'
import { GATEWAY_API_CRDS } from './gateway-api.mjs'
import { GATEWAY_OBJECTS, prometheusObjects } from './traffic-objects.mjs'

/** Long enough that a slow answer on a busy machine does not count as a failed request. */
const REQUEST_TIMEOUT_MS = 20_000

/**
 * A request with an `x-lab-address` header is forwarded to that address in the lab's network,
 * which has no route to any other. Any other request starts the traffic components, once,
 * from the folder that its body names.
 */
export function listenForTraffic(lab, startProgram) {
  let started
  createServer(async (request, response) => {
    if (request.headers['x-lab-address']) return forward(request, response)
    try {
      const programFolder = await text(request)
      await (started ??= startComponents(lab, programFolder, startProgram))
      response.end()
    } catch (error) {
      response.writeHead(500).end(error.message)
    }
  }).listen({ path: 'traffic.sock', writableAll: true })
}

async function startComponents(lab, programFolder, startProgram) {
  async function createAndWait(objects, isReady) {
    for (const object of objects) await callApi(lab, 'POST', collectionPath(object), object)
    const last = objects.at(-1)
    const path = `${collectionPath(last)}/${last.metadata.name}`
    await until(async () => isReady((await callApi(lab, 'GET', path)).status), { intervalMs: 100 })
  }
  const hasCondition = (wanted) => (status) =>
    status?.conditions?.some(({ type, status }) => type === wanted && status === 'True')

  const hasNewerKubeProxy = existsSync(join(programFolder, 'kube-proxy'))
  startProgram('kube-proxy', hasNewerKubeProxy ? programFolder : '')
  startProgram('coredns', programFolder)
  for (const crd of GATEWAY_API_CRDS) await createAndWait([crd], hasCondition('Established'))
  startProgram('traefik', programFolder)
  await createAndWait(GATEWAY_OBJECTS, hasCondition('Programmed'))
  const prometheus = prometheusObjects(join(programFolder, 'prometheus'))
  await createAndWait(prometheus, (status) => status.readyReplicas === 1)
}

function collectionPath({ apiVersion, kind, metadata: { namespace } }) {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`
  const plural = kind.toLowerCase() + (kind.endsWith('s') ? 'es' : 's')
  return namespace ? `${root}/namespaces/${namespace}/${plural}` : `${root}/${plural}`
}

/**
 * Each request gets its own connection, because kube-proxy chooses a pod for each connection. A
 * connection that fails is answered with status 599 and the error's code.
 */
function forward(request, response) {
  const { method, url: path, headers } = request
  const [host, port] = headers['x-lab-address'].split(':')
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS)
  const upstream = sendRequest({ host, port, method, path, headers, agent: false, signal })
  upstream.on('response', (reply) => {
    pipeline(reply, response.writeHead(reply.statusCode), () => {})
  })
  upstream.on('error', (error) => {
    if (response.headersSent) response.destroy()
    else response.writeHead(599).end(error.code)
  })
  request.pipe(upstream)
}
