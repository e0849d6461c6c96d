// A mutating admission webhook for pods and workloads. The URL's path selects the mutation.
import { createServer } from 'node:https'
import { json } from 'node:stream/consumers'
import { WEBHOOK_URL } from '../network.mjs'

const MIRROR = 'mirror.test/'

/** Each changes an object or its pod spec in place, as a common policy or injector does. */
const MUTATIONS = {
  '/mirror': (object, { containers }) => {
    for (const container of containers) {
      if (!container.image.startsWith(MIRROR)) container.image = MIRROR + container.image
    }
  },
  '/sidecar': (object, { containers }) => {
    if (containers.some(({ name }) => name === 'proxy')) return
    containers.unshift({ name: 'proxy', image: 'lab.test/proxy:1' })
  },
  '/memory-limit': (object, { containers }) => {
    for (const container of containers) container.resources = { limits: { memory: '64Mi' } }
  },
  '/timestamp': ({ metadata }) => {
    metadata.annotations = { ...metadata.annotations, 'lab.test/admitted-at': String(Date.now()) }
  },
}

function review(path, { apiVersion, kind, request: { uid, object } }) {
  MUTATIONS[path](object, object.spec.template?.spec ?? object.spec)
  const operations = ['metadata', 'spec'].map((key) => ({
    op: 'replace',
    path: `/${key}`,
    value: object[key],
  }))
  const patch = Buffer.from(JSON.stringify(operations)).toString('base64')
  return { apiVersion, kind, response: { uid, allowed: true, patchType: 'JSONPatch', patch } }
}

export function startMutatingWebhook({ cert, key }) {
  const { hostname, port } = new URL(WEBHOOK_URL)
  createServer({ cert, key }, (request, response) => {
    const { pathname } = new URL(request.url, WEBHOOK_URL)
    response.setHeader('content-type', 'application/json')
    json(request)
      .then((body) => response.end(JSON.stringify(review(pathname, body))))
      .catch((error) => response.writeHead(500).end(JSON.stringify(error.message)))
  }).listen(Number(port), hostname)
}
