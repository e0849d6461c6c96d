// Runs one deploy of the soak test, with the faults that were planned for it.
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { startFaultProxy } from '../fault-proxy.mjs'
import { kubeconfigText } from '../lab.mjs'
import { startAction } from '../runner.mjs'
import { appManifest } from './app.mjs'

const INPUTS = {
  manifests: 'app.yaml',
  release: 'app',
  prune: 'true',
  timeout: '5m',
  'failure-grace': '2s',
  'retry-max-delay': '2s',
}
// Longer than the timeouts of a deploy and its rollback together.
const HANG_TIMEOUT_MS = 660_000

const siblingPath = (name) => fileURLToPath(new URL(name, import.meta.url))

export async function deployWithFaults(lab, namespace, version, faultPlan) {
  const folder = mkdtempSync(join(lab.folder, `${namespace}-`))
  const proxy = await startFaultProxy(lab, faultPlan.chooseFault)
  const kubeconfig = join(folder, 'kubeconfig')
  const user = faultPlan.hasExpiringToken ? userWithExpiringToken(lab, folder) : undefined
  writeFileSync(kubeconfig, kubeconfigText(lab, { port: proxy.port, user }), { mode: 0o600 })
  writeFileSync(join(folder, 'app.yaml'), appManifest(version))

  const { child, done } = startAction({
    workspace: folder,
    temp: folder,
    kubeconfig,
    inputs: { ...INPUTS, namespace },
    env: {
      NODE_OPTIONS: `--require "${siblingPath('clock-skew.cjs')}"`,
      SKEW_SECONDS: faultPlan.skewSeconds,
    },
  })
  const watchdog = setTimeout(() => child.kill('SIGKILL'), HANG_TIMEOUT_MS)
  const run = await done
  clearTimeout(watchdog)
  proxy.close()
  // The release's lock is taken before the manifests are validated, and is deleted again.
  const isLock = ({ path, body }) => /kube-rollout\.\w+\.lock\b/.test(path + body)
  const writes = proxy.requests.filter((request) => request.isWrite && !isLock(request))
  return { ...run, writeCount: writes.length }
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
