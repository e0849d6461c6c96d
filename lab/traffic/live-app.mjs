// The web app in a namespace of its own, for commands that deploy over it while it serves requests.
import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createNamespace, deleteNamespace } from '../namespace.mjs'
import { startAction } from '../runner.mjs'
import { enableTraffic } from './connect.mjs'
import { httpRouteObject, webAppObjects } from './web-app.mjs'

const COMMON_INPUTS = {
  manifests: 'app.yaml',
  release: 'web',
  timeout: '5m',
  'progress-deadline': '2m',
}

/** The inputs that select each strategy, and the way that its users' requests take. */
export const STRATEGIES = {
  canary: { via: 'service', inputs: { strategy: 'canary' } },
  'canary-route': { via: 'gateway', inputs: { strategy: 'canary' } },
  'blue-green': { via: 'service', inputs: { strategy: 'blue-green' } },
}

/**
 * Calls `use(app)` with a new namespace and workspace, and deletes both afterwards. With
 * `via: 'gateway'`, the app has an HTTPRoute.
 */
export async function withLiveApp(lab, via, use) {
  await enableTraffic(lab)
  const namespace = `app-${randomBytes(4).toString('hex')}`
  const workspace = mkdtempSync(join(lab.folder, `${namespace}-`))
  await createNamespace(lab, namespace)
  const children = []

  /** Writes a version of the app to app.yaml, and returns its objects. */
  function write(options) {
    const routes = via === 'gateway' ? [httpRouteObject(namespace)] : []
    const objects = [...webAppObjects(options), ...routes]
    const documents = objects.map((object) => `---\n${JSON.stringify(object)}\n`)
    writeFileSync(join(workspace, 'app.yaml'), documents.join(''))
    return objects
  }

  /** Starts the action on app.yaml. */
  function start(inputs, kubeconfig = lab.kubeconfig) {
    const run = startAction({
      workspace,
      temp: mkdtempSync(join(workspace, 'temp-')),
      kubeconfig,
      inputs: { namespace, ...COMMON_INPUTS, ...inputs },
    })
    children.push(run.child)
    return run
  }

  try {
    return await use({ lab, namespace, workspace, write, start })
  } finally {
    for (const child of children) child.kill('SIGKILL')
    await deleteNamespace(lab, namespace)
    rmSync(workspace, { recursive: true, force: true, maxRetries: 3 })
  }
}
