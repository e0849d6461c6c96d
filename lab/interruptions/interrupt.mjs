// Runs a deploy through a proxy that names its writes, and sends it a signal at one of them.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { startFaultProxy } from '../fault-proxy.mjs'
import { kubeconfigText, openRequest } from '../lab.mjs'

export const SIGNALS = { kill: 'SIGKILL', cancel: 'SIGINT' }

/** Returns the finished run, and the names of its writes. Without `write`, nothing interrupts it. */
export async function deployAndInterrupt(app, inputs, { how, moment, write }) {
  const writes = []
  const counts = new Map()
  const proxy = await startFaultProxy(app.lab, async (request) => {
    if (!request.isWrite || isLockRenewal(request)) return undefined
    const target = describeWrite(request)
    counts.set(target, (counts.get(target) ?? 0) + 1)
    writes.push(`${target} ${counts.get(target)}`)
    if (writes.at(-1) !== write) return undefined
    return interruptAt(app.lab, request, running.child, { how, moment })
  })
  const kubeconfig = join(app.workspace, 'kubeconfig')
  writeFileSync(kubeconfig, kubeconfigText(app.lab, { port: proxy.port }), { mode: 0o600 })
  const running = app.start(inputs, kubeconfig)
  return { run: await running.done.finally(proxy.close), writes }
}

/**
 * Signals the process that has sent `request`, `before` or `after` the API server gets it. Returns
 * the fault for the proxy, with which the process never gets a response.
 */
export async function interruptAt(lab, request, child, { how, moment }) {
  if (moment === 'after') await sendToServer(lab, request)
  child.kill(SIGNALS[how])
  return 'hang'
}

/** Renewals come at fixed intervals, so they are at no particular point of a deploy. */
export function isLockRenewal({ method, path }) {
  return path.endsWith('.lock') && method !== 'DELETE'
}

/**
 * For example `PATCH deployments/web-canary-ID`. A name, unlike a position, means the same write in
 * every run, although concurrent writes arrive in any order.
 */
function describeWrite({ method, path, body }) {
  const target = path.replace(/^.*\/namespaces\/[^/]+\//, '')
  const name = method === 'POST' ? `/${JSON.parse(body).metadata?.name}` : ''
  return `${method} ${target}${name}`.replace(/\b[0-9a-f]{8,}\b/g, 'ID')
}

async function sendToServer(lab, { method, url, headers, body }) {
  const patchType = headers['content-type']?.replace('application/', '')
  await text(await openRequest(lab, method, url, body ? JSON.parse(body) : undefined, patchType))
}
