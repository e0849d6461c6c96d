// Neighbours are unrelated objects in the deploy's namespace. The benchmark adds them to check that
// they do not slow a deploy down.
import { randomBytes } from 'node:crypto'
import { callApi } from '../lab.mjs'

export const NEIGHBOURS = {
  none: { count: 0 },
  pods: { count: 5000, plural: 'pods', buildObject: pod },
  secrets: { count: 100, plural: 'secrets', buildObject: secret },
}

export async function addNeighbours(lab, namespace, { count, plural, buildObject }) {
  const path = `/api/v1/namespaces/${namespace}/${plural}`
  let nextIndex = 0
  async function createRemaining() {
    while (nextIndex < count) await callApi(lab, 'POST', path, buildObject(`other-${nextIndex++}`))
  }
  await Promise.all(Array.from({ length: 16 }, createRemaining))
}

/**
 * No scheduler is named `none`, so the pod is stored but never runs, and adds no load to the lab.
 */
function pod(name) {
  const containers = [{ name: 'app', image: 'lab.test/other:1' }]
  return { metadata: { name, labels: { app: name } }, spec: { schedulerName: 'none', containers } }
}

function secret(name) {
  return { metadata: { name }, data: { blob: randomBytes(900_000).toString('base64') } }
}
