// The tools that the benchmark compares. Each function deploys `workspace`/app.yaml, and resolves
// when its tool reports that the rollout is complete.
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { labEnvironment } from '../lab.mjs'
import { runProgram } from '../run-program.mjs'
import { startAction } from '../runner.mjs'

export const TOOLS = { 'kube-rollout': kubeRollout, kubectl, helm }

/** Returns the CPU time, the peak memory and the duration of the run. */
export async function kubeRollout(target) {
  const { done, usageFile } = startKubeRollout(target)
  const { code, log, seconds } = await done
  if (code !== 0) throw new Error(`kube-rollout failed:\n${log}`)
  return { ...JSON.parse(readFileSync(usageFile, 'utf8')), seconds }
}

export function startKubeRollout({ workspace, namespace, kubeconfig, extraInputs }) {
  const temp = mkdtempSync(join(workspace, 'temp-'))
  const usageFile = join(temp, 'usage.json')
  const env = {
    NODE_OPTIONS: `--require "${fileURLToPath(new URL('resource-usage.cjs', import.meta.url))}"`,
    USAGE_FILE: usageFile,
  }
  const inputs = { manifests: 'app.yaml', namespace, ...extraInputs }
  return { ...startAction({ workspace, temp, kubeconfig, inputs, env }), usageFile }
}

async function kubectl(target) {
  const script = `set -e
    for object in $(kubectl -n "$1" apply --server-side -f app.yaml -o name); do
      case $object in deployment.*) kubectl -n "$1" rollout status "$object" ;; esac
    done`
  await runProgram('sh', ['-c', script, 'sh', target.namespace], processOptions(target))
}

async function helm(target) {
  const { workspace, namespace } = target
  cpSync(join(workspace, 'app.yaml'), join(workspace, 'chart/templates/app.yaml'))
  writeFileSync(join(workspace, 'chart/Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n')
  const args = ['upgrade', '--install', 'app', './chart', '--namespace', namespace, '--wait']
  await runProgram('helm', args, processOptions(target))
}

function processOptions({ lab, workspace, kubeconfig }) {
  return {
    cwd: workspace,
    env: { ...labEnvironment(lab), KUBECONFIG: kubeconfig, HOME: workspace },
  }
}
