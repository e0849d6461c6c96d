// Starts a lab's traffic components, and sends requests into the lab's network from outside it.
import { once } from 'node:events'
import { request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fetchTrafficTools } from '../tools/index.mjs'
import { until } from '../until.mjs'

/** The lab's Prometheus, as a pod or a check addresses it. */
export const PROMETHEUS_URL = 'http://prometheus.lab.svc:9090'

/** Shared by concurrent scenarios, so that they do not each download the programs. */
let programFolder

/**
 * Starts kube-proxy, CoreDNS, Traefik and Prometheus in a running lab, unless they already run, and
 * waits until they are ready. They run until the lab stops.
 */
export async function enableTraffic(lab) {
  programFolder ??= fetchTrafficTools()
  const { status, body } = await send(lab, { method: 'POST' }, await programFolder)
  if (status !== 200) {
    throw new Error(`The traffic components did not start: ${body}\nSee the logs in ${lab.folder}.`)
  }
}

/**
 * Sends a GET request to `address` (`IP:PORT`) in the lab's network. If the connection fails, the
 * status is 599 and the body is the error's code.
 * @param {{ folder: string }} lab
 * @param {{ address: string, path: string, host?: string }} target
 * @returns {Promise<{ status: number, body: string }>}
 */
export function getInLab(lab, { address, path, host = address }) {
  const headers = { host, 'x-lab-address': address }
  return send(lab, { path, headers }).catch((error) => ({ status: 599, body: error.code }))
}

async function send(lab, options, body) {
  const socketPath = join(lab.folder, 'traffic.sock')
  const attempt = () =>
    once(request({ socketPath, agent: false, ...options }).end(body), 'response')
  const [response] = await until(() => attempt().catch(ignoreFullBacklog), { intervalMs: 100 })
  return { status: response.statusCode, body: await text(response) }
}

/** On a busy machine the socket's backlog can fill up. Such a request has not entered the lab. */
function ignoreFullBacklog(error) {
  if (error.code !== 'EAGAIN') throw error
}
