// `npm run demo` runs the action on each folder of examples/, as the Actions runner would. It
// deploys the healthy app to a lab first, and then each broken version over it.
import { randomBytes } from 'node:crypto'
import { mkdirSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { styleText } from 'node:util'
import { createNamespace, deleteNamespace } from './namespace.mjs'
import { findMissingPrerequisite } from './prerequisites.mjs'
import { startAction } from './runner.mjs'
import { useLab } from './start.mjs'

const EXAMPLES = [
  { name: 'healthy', description: 'A small app that works', expectedReason: '' },
  {
    name: 'missing-image',
    description: 'A tag that was never pushed',
    expectedReason: 'ImagePullFailed',
  },
  {
    name: 'misspelt-field',
    description: 'A typo in a field name',
    expectedReason: 'InvalidManifest',
  },
  {
    name: 'server-error',
    description: 'A version that is ready, but answers 500',
    expectedReason: 'CheckFailed',
    unchangedFiles: ['service.yaml'],
    inputs: { checks: 'examples/checks.yaml' },
  },
  {
    name: 'stopped-canary',
    description: 'A bad ConfigMap, stopped as a canary before it gets any traffic',
    expectedReason: 'CheckFailed',
    unchangedFiles: ['service.yaml', 'web.yaml'],
    inputs: { checks: 'examples/checks.yaml', strategy: 'canary', release: 'shop' },
  },
  {
    name: 'crash-loop',
    description: 'A version that crashes (about 40 s)',
    expectedReason: 'CrashLoop',
  },
]
const PRINTED_OUTPUTS = [
  'phase',
  'status',
  'failure-reason',
  'failure-message',
  'rollback',
  'changed',
  'duration',
]

const styleWith = (name) => (text) => (process.stdout.hasColors?.() ? styleText(name, text) : text)
const [bold, dim] = ['bold', 'dim'].map(styleWith)

async function runExample(
  { name, description, expectedReason, unchangedFiles = [], inputs },
  { lab, namespace, resultsFolder },
) {
  console.log(bold(`\n━━ examples/${name}: ${description}\n`))
  const temp = join(resultsFolder, name)
  mkdirSync(temp)
  const paths = [`examples/${name}`, ...unchangedFiles.map((file) => `examples/healthy/${file}`)]
  const { child, done } = startAction({
    workspace: fileURLToPath(new URL('..', import.meta.url)),
    temp,
    kubeconfig: lab.kubeconfig,
    inputs: { manifests: paths.join('\n'), namespace, timeout: '3m', ...inputs },
  })
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', printLogLine)
  }
  const { code, outputs, summaryFile } = await done

  console.log(bold(`\nThe step ${code === 0 ? 'passed' : 'failed'} with these outputs:`))
  for (const output of PRINTED_OUTPUTS.filter((output) => outputs[output])) {
    console.log(`  ${output.padEnd(16)} ${outputs[output]}`)
  }
  console.log(`${bold('Job summary:')} ${summaryFile}`)
  if (outputs['failure-reason'] !== expectedReason || (code === 0) !== (expectedReason === '')) {
    throw new Error(`examples/${name} should have ended with ${expectedReason || 'success'}.`)
  }
}

/**
 * Prints a line of the action's log. Workflow commands (`::name::`) are hidden, except group
 * titles.
 */
function printLogLine(line) {
  if (line.startsWith('::group::')) console.log(dim(line.slice('::group::'.length)))
  else if (!line.startsWith('::')) console.log(line)
}

const missingPrerequisite = !process.env.KUBE_ROLLOUT_LAB && findMissingPrerequisite()
if (missingPrerequisite) {
  console.error(`The demo's cluster cannot run here: ${missingPrerequisite}.`)
  process.exit(1)
}

console.log('Starting a temporary Kubernetes cluster…')
const lab = await useLab()
const namespace = `shop-${randomBytes(2).toString('hex')}`
try {
  await createNamespace(lab, namespace)
  const resultsFolder = mkdtempSync(join(tmpdir(), 'kube-rollout-demo-'))
  for (const example of EXAMPLES) await runExample(example, { lab, namespace, resultsFolder })
  console.log(
    `\nEvery example had the expected result. The summaries and reports are in ${resultsFolder}.`,
  )
} finally {
  await deleteNamespace(lab, namespace).finally(lab.stop)
}
