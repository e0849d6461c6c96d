// `npm run bench:secrets` measures the CPU time and peak memory of whole runs with ten Secrets of
// 900 kB, and how long a cancel takes. It exits with 1 if a run exceeds the budget. See
// docs/performance.md.
import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { kubeconfigText } from '../lab.mjs'
import { createNamespace, deleteNamespace } from '../namespace.mjs'
import { useLab } from '../start.mjs'
import { appManifest } from './app.mjs'
import { kubeRollout, startKubeRollout } from './deploy-tools.mjs'
import { lookUpOrExit } from './flags.mjs'
import { SECRET_VALUES, secretManifest } from './secret-values.mjs'

const SECRET_COUNT = 10
const SECRET_BYTES = 900_000
const BUDGET = { cpuSeconds: 3, peakMegabytes: 200 }
/** The action promises its result this soon after the runner's SIGINT. */
const MAX_CANCEL_SECONDS = 5
/** When to cancel, as parts of the time that a whole update takes. */
const CANCEL_POINTS = [0.15, 0.3, 0.5, 0.7, 0.85]

// The plan is that of the update, so it has both the old and the new values.
const STEPS = [
  { step: 'create', version: '1' },
  { step: 'plan', version: '2', mode: 'plan' },
  { step: 'update', version: '2' },
  { step: 'unchanged', version: '2' },
]

const { values: flags } = parseArgs({
  options: { values: { type: 'string', default: Object.keys(SECRET_VALUES).join() } },
})
const valueTypes = flags.values
  .split(',')
  .map((name) => [name, lookUpOrExit(SECRET_VALUES, name, '--values')])

/** Returns one service and the Secrets, all of whose values are new. */
function buildManifest(buildValue, version) {
  const secrets = Array.from({ length: SECRET_COUNT }, (_, index) =>
    secretManifest(`large-${index}`, buildValue(SECRET_BYTES)),
  )
  return appManifest(1, version) + secrets.join('')
}

/** Returns the seconds from SIGINT to the exit, or undefined if the run ended without being cancelled. */
async function measureCancel(target, afterSeconds) {
  const { child, done } = startKubeRollout(target)
  await sleep(afterSeconds * 1000)
  const signalledAt = performance.now()
  child.kill('SIGINT')
  const { outputs } = await done
  return outputs.phase === 'Cancelled' ? (performance.now() - signalledAt) / 1000 : undefined
}

/** Runs every step in a new namespace. Returns each step's usage, and the time of the slowest cancel. */
async function runSteps(lab, buildValue, release) {
  const namespace = `bench-${randomBytes(4).toString('hex')}`
  const workspace = mkdtempSync(join(lab.folder, `${namespace}-`))
  const kubeconfig = join(workspace, 'kubeconfig')
  writeFileSync(kubeconfig, kubeconfigText(lab), { mode: 0o600 })
  await createNamespace(lab, namespace)
  const target = { workspace, namespace, kubeconfig, extraInputs: { release } }
  const writeVersion = (version) =>
    writeFileSync(join(workspace, 'app.yaml'), buildManifest(buildValue, version))
  try {
    const usageByStep = {}
    let writtenVersion
    for (const { step, version, mode } of STEPS) {
      if (version !== writtenVersion) writeVersion(version)
      writtenVersion = version
      usageByStep[step] = await kubeRollout({ ...target, extraInputs: { mode, release } })
    }
    const cancels = []
    for (const point of CANCEL_POINTS) {
      writeVersion(`cancelled-${cancels.length}`)
      cancels.push(await measureCancel(target, point * usageByStep.update.seconds))
    }
    const measured = cancels.filter((seconds) => seconds !== undefined)
    if (measured.length === 0) throw new Error('No run was cancelled.')
    return { usageByStep, cancelSeconds: Math.max(...measured) }
  } finally {
    await deleteNamespace(lab, namespace)
    rmSync(workspace, { recursive: true })
  }
}

function formatUsage({ cpuSeconds, peakMegabytes }) {
  return `${cpuSeconds.toFixed(2)} s, ${Math.round(peakMegabytes)} MB`
}

function isOverBudget(usage) {
  return Object.entries(BUDGET).some(([metric, limit]) => usage[metric] > limit)
}

const lab = await useLab()
try {
  const table = {}
  for (const [name, buildValue] of valueTypes) {
    for (const release of [undefined, 'app']) {
      const { usageByStep, cancelSeconds } = await runSteps(lab, buildValue, release)
      const usages = Object.entries(usageByStep)
      table[release ? `${name}, with release` : name] = {
        ...Object.fromEntries(usages.map(([step, usage]) => [step, formatUsage(usage)])),
        'slowest cancel': `${cancelSeconds.toFixed(2)} s`,
      }
      if (usages.some(([, usage]) => isOverBudget(usage))) process.exitCode = 1
      if (cancelSeconds > MAX_CANCEL_SECONDS) process.exitCode = 1
    }
  }
  console.log(`CPU time and peak memory with ${SECRET_COUNT} Secrets of ${SECRET_BYTES} bytes:`)
  console.table(table)
  if (process.exitCode) {
    console.error(
      `A run exceeded the budget of ${formatUsage(BUDGET)}, or ${MAX_CANCEL_SECONDS} s for a cancel.`,
    )
  }
} finally {
  await lab.stop()
}
