// The pod logs, termination messages and events that are shown with a failure.
// Scripts print `$((40+2))` so that "42" can come only from the container's output, never its command.
import { expect } from '@jest/globals'
import {
  type ActionRun,
  deployment,
  errorsByName,
  job,
  readyWhen,
  RUN_FOREVER,
  scenario,
  secret,
  shell,
  waitForEvent,
  warningsOf,
} from './support/index.js'

const failingJob = (script: string, extraYaml = '') =>
  job({ spec: 'backoffLimit: 0', container: `${shell(`${script}; exit 3`)}\n${extraYaml}` })

const allOutput = ({ log, summary, outputs, report, entries }: ActionRun) =>
  JSON.stringify([log, summary, outputs, report, entries])

scenario(
  "a container's log and termination message are shown, but not in the outputs",
  async (t) => {
    const script =
      'echo log-$((40+2)); echo "exec: last-$((40+2)): permission denied" >/dev/termination-log'

    const run = await t.deploy(failingJob(script))

    expect(errorsByName(run).migrate).toMatchObject({
      reason: 'JobFailed',
      evidence: {
        exitCode: 3,
        terminationMessage: 'exec: last-42: permission denied',
        logs: [{ container: 'app', previous: false, text: 'log-42' }],
      },
    })
    for (const text of ['log-42', 'last-42']) {
      expect(run.log).toContain(text)
      expect(run.summary).toContain(text)
      expect(JSON.stringify(run.outputs)).not.toContain(text)
    }
  },
)

scenario("a probe's output is shown, with repeated events merged", async (t) => {
  const manifest = deployment({
    container: `${shell(RUN_FOREVER)}\n${readyWhen('echo probe-$((40+2)); false')}`,
  })
  await t.apply(manifest)
  await waitForEvent(t, 'Unhealthy')

  const run = await t.deploy(manifest, { mode: 'watch', 'progress-deadline': '5s' })

  expect(
    errorsByName(run).web.evidence?.events.filter(({ message }) => message.includes('probe-42')),
  ).toEqual([
    expect.objectContaining({ reason: 'Unhealthy', message: 'Readiness probe failed: probe-42' }),
  ])
  expect(JSON.stringify(run.outputs)).not.toContain('probe-42')
})

scenario('values of deployed and referenced Secrets are redacted from pod logs', async (t) => {
  const [deployedValue, referencedValue] = ['ours-7Hq2xPz9', 'theirs-K4mW8vLd']
  await t.apply(secret({ THEIRS: referencedValue }, 'theirs'))
  const script = 'echo "a=$OURS b=$THEIRS c=$(printf $THEIRS | base64)" | tee /dev/termination-log'
  const env = 'envFrom: [{secretRef: {name: keys}}, {secretRef: {name: theirs}}]'

  const run = await t.deploy(secret({ OURS: deployedValue }) + failingJob(script, env))

  expect(errorsByName(run).migrate.evidence).toMatchObject({
    terminationMessage: 'a=*** b=*** c=***',
    logs: [{ text: 'a=*** b=*** c=***' }],
  })
  for (const value of [deployedValue, referencedValue, btoa(referencedValue)]) {
    expect(allOutput(run)).not.toContain(value)
  }
})

scenario(
  'pod-logs: false reads no log, and hides a log copied into the termination message',
  async (t) => {
    const { kubeconfig, requests } = await t.faultProxy()
    const manifest = failingJob(
      'echo log-$((40+2))',
      'terminationMessagePolicy: FallbackToLogsOnError',
    )

    const run = await t.deploy(manifest, { 'pod-logs': 'false' }, { kubeconfig })

    expect(errorsByName(run).migrate).toMatchObject({
      reason: 'JobFailed',
      evidence: { exitCode: 3 },
    })
    expect(allOutput(run)).not.toContain('log-42')
    expect(requests.filter(({ path }) => path.endsWith('/log'))).toEqual([])
  },
)

const BASE_RULES = [
  { apiGroups: ['batch'], resources: ['jobs'], verbs: ['*'] },
  { apiGroups: [''], resources: ['pods'], verbs: ['list', 'watch'] },
]

scenario('a missing permission for events or logs causes a warning that names it', async (t) => {
  const kubeconfig = await t.kubeconfigFor(BASE_RULES)

  const run = await t.deploy(failingJob('true'), {}, { kubeconfig })

  expect(run.outputs).toMatchObject({ 'failure-reason': 'JobFailed', 'error-count': '1' })
  expect(warningsOf(run)).toEqual(
    expect.arrayContaining([
      `cannot list events in ${t.namespace}, so failures will be reported in less detail`,
      `pod logs cannot be shown without permission to get pods/log in ${t.namespace}`,
    ]),
  )
})

scenario(
  'a log is shown with a warning if a Secret that the pod uses cannot be read',
  async (t) => {
    const logsRule = { apiGroups: [''], resources: ['pods/log'], verbs: ['get'] }
    const kubeconfig = await t.kubeconfigFor([...BASE_RULES, logsRule])
    await t.apply(secret({ A: 'unknown-to-the-deployer' }))

    const manifest = failingJob('echo log-$((40+2))', 'envFrom: [{secretRef: {name: keys}}]')
    const run = await t.deploy(manifest, {}, { kubeconfig })

    expect(run.log).toContain('log-42')
    expect(warningsOf(run)).toContain(
      `a pod's Secrets cannot be redacted from its log without permission to get secrets in ${t.namespace}`,
    )
  },
)

scenario("a Job's log is shown even if the Job deletes its pod when it fails", async (t) => {
  const manifest = job({ spec: 'backoffLimit: 2', container: shell('echo log-$((40+2)); exit 3') })

  const run = await t.deploy(manifest.replace('Never', 'OnFailure'))

  expect(errorsByName(run).migrate).toMatchObject({
    reason: 'JobFailed',
    evidence: { exitCode: 3 },
  })
  expect(errorsByName(run).migrate.evidence?.logs[0].text).toBe('log-42')
})
