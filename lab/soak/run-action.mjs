// Runs one command of the soak test, behind a proxy that disturbs it as planned.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { startFaultProxy } from '../fault-proxy.mjs'
import { kubeconfigText, labEnvironment } from '../lab.mjs'
import { startAction } from '../runner.mjs'
import { createDisturbance } from './disturbance.mjs'
import { inputsOf } from './inputs.mjs'
import { passwordOf } from './password.mjs'
import { writeSources } from './sources.mjs'

// Longer than the timeouts of a deploy and its rollback together.
const HANG_TIMEOUT_MS = 660_000

const siblingPath = (name) => fileURLToPath(new URL(name, import.meta.url))

/** Returns the finished run, with what the proxy saw of it. */
export async function runAction(lab, site, command, faultPlan) {
  const { version } = command
  const folder = mkdtempSync(join(lab.folder, `${site.namespace}-`))
  const disturbance = createDisturbance(lab, site, command)
  const proxy = await startFaultProxy(
    lab,
    async (request) => (await disturbance.before(request, child)) ?? faultPlan.chooseFault(request),
  )
  const kubeconfig = join(folder, 'kubeconfig')
  const user = faultPlan.hasExpiringToken ? userWithExpiringToken(lab, folder) : undefined
  writeFileSync(kubeconfig, kubeconfigText(lab, { port: proxy.port, user }), { mode: 0o600 })

  const startedAt = performance.now()
  const { child, done } = startAction({
    workspace: folder,
    temp: folder,
    kubeconfig,
    inputs: { ...inputsOf(site, command), ...(version && writeSources(folder, site, version)) },
    env: {
      PATH: labEnvironment(lab).PATH,
      NODE_OPTIONS: `--require "${siblingPath('clock-skew.cjs')}"`,
      SKEW_SECONDS: faultPlan.skewSeconds,
      // For a `run` check, as if from one of the workflow's secrets.
      password: version && passwordOf(version),
    },
  })
  const watchdog = setTimeout(() => child.kill('SIGKILL'), HANG_TIMEOUT_MS)
  const run = await done
  clearTimeout(watchdog)
  proxy.close()
  rmSync(folder, { recursive: true, force: true })
  return {
    ...run,
    ...disturbance.happened,
    command,
    startedAt,
    endedAt: performance.now(),
    faults: faultPlan.injectedFaults,
    writes: proxy.requests.filter(isStored).map(describeWrite),
  }
}

/** An access review is sent like a write, but stores nothing. */
function isStored({ isWrite, path }) {
  return isWrite && !path.startsWith('/apis/authorization.k8s.io/')
}

function describeWrite({ path, body, method, status, time }) {
  const name = method === 'POST' ? JSON.parse(body).metadata.name : path.split('/').at(-1)
  return { name, isAccepted: status < 300, time }
}

/** Returns a kubeconfig `user` entry that gets its tokens from token-plugin.mjs. */
function userWithExpiringToken(lab, folder) {
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    interactiveMode: 'Never',
    command: process.execPath,
    args: [siblingPath('token-plugin.mjs'), lab.folder, join(folder, 'signed-in')],
    env: [{ name: 'NODE_OPTIONS', value: '' }],
  }
  return { exec }
}
