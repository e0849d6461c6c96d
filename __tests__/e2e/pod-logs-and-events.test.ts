import { expect } from '@jest/globals'
import {
  type ActionRun,
  deployment,
  job,
  readyWhen,
  scenario,
  secret,
  shell,
  STAY,
} from './support/index.js'
import { errorsOf, untilEvent, warningsOf } from './verdicts.js'

const failing = (script: string, more = '') =>
  job({ spec: 'backoffLimit: 0', container: `${shell(`${script}; exit 3`)}\n${more}` })

const everything = ({ log, summary, outputs, report, entries }: ActionRun) =>
  JSON.stringify([log, summary, outputs, report, entries])

scenario("a container's words are evidence, and stay out of the outputs", async (t) => {
  const script =
    'echo log-$((40+2)); echo "exec: last-$((40+2)): permission denied" >/dev/termination-log'

  const run = await t.deploy(failing(script))

  expect(errorsOf(run).migrate).toMatchObject({
    reason: 'JobFailed',
    evidence: {
      exitCode: 3,
      terminationMessage: 'exec: last-42: permission denied',
      logs: [{ container: 'app', previous: false, text: 'log-42' }],
    },
  })
  for (const words of ['log-42', 'last-42']) {
    expect(run.log).toContain(words)
    expect(run.summary).toContain(words)
    expect(JSON.stringify(run.outputs)).not.toContain(words)
  }
})

scenario('what a probe printed is evidence too, with its repeats merged', async (t) => {
  const manifest = deployment({
    container: `${shell(STAY)}\n${readyWhen('echo probe-$((40+2)); false')}`,
  })
  await t.apply(manifest)
  await untilEvent(t, 'Unhealthy')

  const run = await t.deploy(manifest, { mode: 'watch', 'progress-deadline': '5s' })

  expect(
    errorsOf(run).web.evidence?.events.filter(({ message }) => message.includes('probe-42')),
  ).toEqual([
    expect.objectContaining({ reason: 'Unhealthy', message: 'Readiness probe failed: probe-42' }),
  ])
  expect(JSON.stringify(run.outputs)).not.toContain('probe-42')
})

scenario('Secret values in a log are hidden, of the deploy or only referred to', async (t) => {
  const [ours, theirs] = ['ours-7Hq2xPz9', 'theirs-K4mW8vLd']
  await t.apply(secret({ THEIRS: theirs }, 'theirs'))
  const script = 'echo "a=$OURS b=$THEIRS c=$(printf $THEIRS | base64)" | tee /dev/termination-log'
  const env = 'envFrom: [{secretRef: {name: keys}}, {secretRef: {name: theirs}}]'

  const run = await t.deploy(secret({ OURS: ours }) + failing(script, env))

  expect(errorsOf(run).migrate.evidence).toMatchObject({
    terminationMessage: 'a=*** b=*** c=***',
    logs: [{ text: 'a=*** b=*** c=***' }],
  })
  for (const value of [ours, theirs, btoa(theirs)]) expect(everything(run)).not.toContain(value)
})

scenario('pod-logs: false reads no log, and shows none by way of the status', async (t) => {
  const { kubeconfig, requests } = await t.faultProxy()
  const manifest = failing('echo log-$((40+2))', 'terminationMessagePolicy: FallbackToLogsOnError')

  const run = await t.deploy(manifest, { 'pod-logs': 'false' }, { kubeconfig })

  expect(errorsOf(run).migrate).toMatchObject({ reason: 'JobFailed', evidence: { exitCode: 3 } })
  expect(everything(run)).not.toContain('log-42')
  expect(requests.filter(({ path }) => path.endsWith('/log'))).toEqual([])
})

const RIGHTS = [
  { apiGroups: ['batch'], resources: ['jobs'], verbs: ['*'] },
  { apiGroups: [''], resources: ['pods'], verbs: ['list', 'watch'] },
]

scenario('a missing right to events or logs is a warning that names it', async (t) => {
  const kubeconfig = await t.kubeconfigFor(RIGHTS)

  const run = await t.deploy(failing('true'), {}, { kubeconfig })

  expect(run.outputs).toMatchObject({ 'failure-reason': 'JobFailed', 'error-count': '1' })
  expect(warningsOf(run)).toEqual(
    expect.arrayContaining([
      `failures are harder to explain: cannot list events in ${t.namespace}`,
      `pod logs cannot be shown without the right to get pods/log in ${t.namespace}`,
    ]),
  )
})

scenario('a log that may hold a Secret which cannot be read comes with a warning', async (t) => {
  const logs = { apiGroups: [''], resources: ['pods/log'], verbs: ['get'] }
  const kubeconfig = await t.kubeconfigFor([...RIGHTS, logs])
  await t.apply(secret({ A: 'unknown-to-the-deployer' }))

  const manifest = failing('echo log-$((40+2))', 'envFrom: [{secretRef: {name: keys}}]')
  const run = await t.deploy(manifest, {}, { kubeconfig })

  expect(run.log).toContain('log-42')
  expect(warningsOf(run)).toContain(
    `Secrets that a pod refers to cannot be hidden in its log without the right to get secrets in ${t.namespace}`,
  )
})

scenario('a Job that deletes its pod as it fails still shows the log', async (t) => {
  const manifest = job({ spec: 'backoffLimit: 2', container: shell('echo log-$((40+2)); exit 3') })

  const run = await t.deploy(manifest.replace('Never', 'OnFailure'))

  expect(errorsOf(run).migrate).toMatchObject({ reason: 'JobFailed', evidence: { exitCode: 3 } })
  expect(errorsOf(run).migrate.evidence?.logs[0].text).toBe('log-42')
})
