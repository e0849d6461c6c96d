// `npm run bench:secrets` measures the CPU time and peak memory of whole runs with ten Secrets of
// 900 kB, and exits with 1 if a run exceeds the budget. See docs/performance.md.
import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { kubeconfigText } from '../lab.mjs'
import { createNamespace, deleteNamespace } from '../namespace.mjs'
import { useLab } from '../start.mjs'
import { appManifest } from './app.mjs'
import { kubeRollout } from './deploy-tools.mjs'
import { lookUpOrExit } from './flags.mjs'
import { SECRET_VALUES, secretManifest } from './secret-values.mjs'

const SECRET_COUNT = 10
const SECRET_BYTES = 900_000
const BUDGET = { cpuSeconds: 3, peakMegabytes: 200 }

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

/** Runs every step in a new namespace, and returns each step's usage. */
async function runSteps(lab, buildValue, release) {
  const namespace = `bench-${randomBytes(4).toString('hex')}`
  const workspace = mkdtempSync(join(lab.folder, `${namespace}-`))
  const kubeconfig = join(workspace, 'kubeconfig')
  writeFileSync(kubeconfig, kubeconfigText(lab), { mode: 0o600 })
  await createNamespace(lab, namespace)
  const usageByStep = {}
  try {
    let writtenVersion
    for (const { step, version, mode } of STEPS) {
      if (version !== writtenVersion) {
        writeFileSync(join(workspace, 'app.yaml'), buildManifest(buildValue, version))
        writtenVersion = version
      }
      const extraInputs = { mode, release }
      usageByStep[step] = await kubeRollout({ workspace, namespace, kubeconfig, extraInputs })
    }
  } finally {
    await deleteNamespace(lab, namespace)
    rmSync(workspace, { recursive: true })
  }
  return usageByStep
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
      const usages = Object.entries(await runSteps(lab, buildValue, release))
      table[release ? `${name}, with release` : name] = Object.fromEntries(
        usages.map(([step, usage]) => [step, formatUsage(usage)]),
      )
      if (usages.some(([, usage]) => isOverBudget(usage))) process.exitCode = 1
    }
  }
  console.log(`CPU time and peak memory with ${SECRET_COUNT} Secrets of ${SECRET_BYTES} bytes:`)
  console.table(table)
  if (process.exitCode) console.error(`A run exceeded the budget of ${formatUsage(BUDGET)}.`)
} finally {
  await lab.stop()
}
