// `npm run bench` times a create, an update and an unchanged deploy with kube-rollout, kubectl and
// Helm. See docs/performance.md.
import { randomBytes } from 'node:crypto'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { startDelayProxy } from '../delay-proxy.mjs'
import { callApi, kubeconfigText } from '../lab.mjs'
import { createNamespace, deleteNamespace } from '../namespace.mjs'
import { useLab } from '../start.mjs'
import { until } from '../until.mjs'
import { appManifest, countServingDeployments } from './app.mjs'
import { TOOLS } from './deploy-tools.mjs'
import { lookUpOrExit } from './flags.mjs'
import { addNeighbours, NEIGHBOURS } from './neighbours.mjs'

const VERSION_BY_STEP = { create: '1', update: '2', unchanged: '2' }

const { values: flags } = parseArgs({
  options: {
    services: { type: 'string', default: '30' },
    rounds: { type: 'string', default: '3' },
    rtt: { type: 'string', default: '50' },
    tools: { type: 'string', default: Object.keys(TOOLS).join() },
    neighbours: { type: 'string', default: 'none' },
  },
})
const serviceCount = Number(flags.services)
const tools = flags.tools.split(',').map((name) => [name, lookUpOrExit(TOOLS, name, '--tools')])
const neighbours = lookUpOrExit(NEIGHBOURS, flags.neighbours, '--neighbours')

/** Runs every step with one tool in a new namespace, and returns a sample for each step. */
async function runRound(name, tool, lab, kubeconfig) {
  const namespace = `bench-${randomBytes(4).toString('hex')}`
  const workspace = mkdtempSync(join(lab.folder, `${namespace}-`))
  await createNamespace(lab, namespace)
  await addNeighbours(lab, namespace, neighbours)
  const samples = []
  for (const [step, version] of Object.entries(VERSION_BY_STEP)) {
    writeFileSync(join(workspace, 'app.yaml'), appManifest(serviceCount, version))
    // Let the controllers finish cleaning up after the previous step, as they share the CPU with
    // the tool.
    await sleep(1000 + serviceCount * 20 + neighbours.count)
    const started = performance.now()
    const usage = await tool({ lab, workspace, namespace, kubeconfig })
    samples.push({ name, step, seconds: (performance.now() - started) / 1000, ...usage })
    const serving = await countServingDeployments(lab, namespace, version)
    if (serving !== serviceCount) {
      throw new Error(
        `${name} reported success, but only ${serving} of ${serviceCount} Deployments are serving.`,
      )
    }
  }
  await deleteNamespace(lab, namespace)
  const isGone = async () => !(await callApi(lab, 'GET', `/api/v1/namespaces/${namespace}`))
  await until(isGone, { seconds: 600 })
  return samples
}

function printReport(samples) {
  const median = (name, step, metric = 'seconds') => {
    const matching = samples.filter((sample) => sample.name === name && sample.step === step)
    return matching.map((sample) => sample[metric]).sort((a, b) => a - b)[matching.length >> 1]
  }
  const row = (valueForStep) =>
    Object.fromEntries(
      Object.keys(VERSION_BY_STEP).map((step) => [step, Number(valueForStep(step).toFixed(2))]),
    )

  const names = tools.map(([name]) => name)
  const otherTools = names.filter((name) => name !== 'kube-rollout')
  const table = {}
  for (const name of names) table[`${name}, s`] = row((step) => median(name, step))
  if (names.includes('kube-rollout')) {
    const kubeRolloutMedian = (metric) => (step) => median('kube-rollout', step, metric)
    const fastestOtherTool = (step) => Math.min(...otherTools.map((name) => median(name, step)))
    table['kube-rollout, CPU s'] = row(kubeRolloutMedian('cpuSeconds'))
    table['kube-rollout, peak MB'] = row(kubeRolloutMedian('peakMegabytes'))
    if (otherTools.length > 0) {
      table['ratio to the fastest other tool'] = row(
        (step) => kubeRolloutMedian('seconds')(step) / fastestOtherTool(step),
      )
    }
  }
  console.log(
    `Medians of ${flags.rounds} rounds: ${serviceCount} services, ${flags.rtt} ms round trip,`,
  )
  console.log(`neighbours: ${flags.neighbours}.`)
  console.table(table)
}

const lab = await useLab()
const proxy = await startDelayProxy(lab, Number(flags.rtt))
try {
  const kubeconfig = join(mkdtempSync(join(lab.folder, 'bench-')), 'kubeconfig')
  writeFileSync(kubeconfig, kubeconfigText(lab, { port: proxy.port }), { mode: 0o600 })
  const samples = []
  for (let round = 0; round < Number(flags.rounds); round++) {
    for (const [name, tool] of tools) samples.push(...(await runRound(name, tool, lab, kubeconfig)))
  }
  printReport(samples)
} finally {
  proxy.close()
  await lab.stop()
}
