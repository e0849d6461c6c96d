// Client access to a running lab, the local Kubernetes cluster for tests. See docs/testing.md.
import { readFileSync } from 'node:fs'
import { request } from 'node:https'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'

/** Reads a running lab's port and credentials from its folder. */
export function openLab(folder = process.env.KUBE_ROLLOUT_LAB) {
  if (!folder) throw new Error('KUBE_ROLLOUT_LAB must be set to the folder of a running lab.')
  const read = (name) => readFileSync(join(folder, name), 'utf8')
  return {
    folder,
    kubeconfig: join(folder, 'kubeconfig'),
    port: Number(/127\.0\.0\.1:(\d+)/.exec(read('kubeconfig'))[1]),
    cert: read('tls.crt'),
    key: read('tls.key'),
    token: read('tokens.csv').split(',')[0],
  }
}

/**
 * Environment variables that select the lab's kubectl, helm and kustomize, and point them at the
 * lab.
 */
export function labEnvironment(lab, path = process.env.PATH) {
  return {
    KUBE_ROLLOUT_LAB: lab.folder,
    KUBECONFIG: lab.kubeconfig,
    KUBECACHEDIR: join(lab.folder, 'kubectl-cache'),
    PATH: `${join(lab.folder, 'bin')}:${path}`,
  }
}

/**
 * Returns the text of a kubeconfig for the lab. It authenticates as the administrator unless
 * `user` is given.
 * @param {{ port: number, cert: string, token: string }} lab
 * @param {{ port?: number, user?: object }} [options]
 */
export function kubeconfigText(lab, { port = lab.port, user = { token: lab.token } } = {}) {
  const cluster = {
    server: `https://127.0.0.1:${port}`,
    'certificate-authority-data': Buffer.from(lab.cert).toString('base64'),
  }
  return `apiVersion: v1
kind: Config
current-context: lab
clusters: [${JSON.stringify({ name: 'lab', cluster })}]
users: [${JSON.stringify({ name: 'lab', user })}]
contexts: [{ name: lab, context: { cluster: lab, user: lab } }]
`
}

/**
 * Sends a request as the administrator, and returns the response as a stream. `patchType` is the
 * format of a PATCH request's body.
 */
export function openRequest(lab, method, path, body, patchType = 'merge-patch+json') {
  const payload = body === undefined ? '' : JSON.stringify(body)
  const headers = {
    authorization: `Bearer ${lab.token}`,
    'content-type': method === 'PATCH' ? `application/${patchType}` : 'application/json',
    'content-length': Buffer.byteLength(payload),
  }
  return new Promise((resolve, reject) => {
    request({ host: '127.0.0.1', port: lab.port, ca: lab.cert, method, path, headers }, resolve)
      .on('error', reject)
      .end(payload)
  })
}

/**
 * Calls the API as the administrator, which uses far less CPU than running kubectl. Returns the
 * parsed response body, or `undefined` for a 404.
 */
export async function callApi(lab, method, path, body, patchType) {
  const response = await openRequest(lab, method, path, body, patchType)
  const responseBody = await json(response)
  if (response.statusCode === 404) return undefined
  if (response.statusCode >= 400) throw new Error(`${method} ${path}: ${responseBody.message}`)
  return responseBody
}
