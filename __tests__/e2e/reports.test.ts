// What a run says on its first screen: what happened, and what is live now.
import { expect } from '@jest/globals'
import {
  type ActionRun,
  app,
  configMap,
  deployment,
  MISSING_IMAGE,
  readyWhen,
  RELEASE,
  scenario,
  shell,
  statesOf,
  warningsOf,
} from './support/index.js'

/** The lines that the run printed after its last group. */
const resultOf = ({ stdout }: ActionRun) => stdout.split('::endgroup::').at(-1)?.trim() ?? ''

scenario('a success names the old and the new image, and so does a manual rollback', async (t) => {
  await t.given(app(1), { release: 'shop' })

  const run = await t.given(app(2), { release: 'shop' })
  const rollback = await t.given(undefined, { release: 'shop', mode: 'rollback' })

  expect(resultOf(run)).toContain('Deployment/web: lab.test/app:1 → lab.test/app:2')
  expect(run.summary).toContain('- `Deployment/web`: `lab.test/app:1` → `lab.test/app:2`')
  expect(resultOf(rollback)).toMatch(
    /^✅ Rollback from revision 2 to 1.*\n\n.*app:2 → lab.test\/app:1\n/,
  )
})

scenario('a crash loop shows its log beside the cause, once, and then what is live', async (t) => {
  await t.given(app(1), { release: 'shop' })
  const crashing = deployment({
    annotations: { 'kube-rollout/max-crashes': '1' },
    container: shell('echo "fatal: no-$((40+2))"; exit 1'),
  })

  const run = await t.deploy(crashing, { release: 'shop', 'failure-grace': '1s' })

  expect(resultOf(run)).toMatch(
    /container app crashes .*\n {2}exit code 1.*\n.*\n {2}Log of .*\n {4}\| fatal: no-42\n\nNow live: Deployment\/web has lab.test\/app:1 \(revision 1\), with 1 of 1 pod available.\n/,
  )
  expect(run.log.split('fatal: no-42')).toHaveLength(2)
  expect(run.summary.split('fatal: no-42')).toHaveLength(2)
})

scenario('a timeout that leaves no pod is an outage, and its advice ends it', async (t) => {
  const spec = 'strategy: {type: Recreate}'
  await t.given(app(1, { spec }))

  // The release is new, so it has no revision for `mode: rollback` to go back to.
  const run = await t.deploy(deployment({ spec, container: readyWhen('false') }), {
    ...RELEASE,
    'progress-deadline': '8s',
  })

  expect(run.outputs.phase).toBe('TimedOut')
  expect(run.outputs['failure-message']).toContain(
    `no pods are available in Deployment ${t.namespace}/web`,
  )
  expect(resultOf(run)).toMatch(/^🚨 TimedOut .*: no pods are available\n/)
  const [, command] = /Next: to roll back, run `kubectl (.*?)`/.exec(resultOf(run)) ?? []
  await t.kubectl(command)
  await t.kubectl('rollout status deployment/web --timeout 60s')
})

scenario(
  'a rollout with a fault is listed as failed, although another one caused the rollback',
  async (t) => {
    await t.given(app(1) + app(1, { name: 'worker' }))
    const waitsForSecret = deployment({
      name: 'worker',
      container: 'envFrom: [{secretRef: {name: missing}}]',
    })
    const manifest =
      waitsForSecret + deployment({ ...MISSING_IMAGE, pod: 'schedulingGates: [{name: test}]' })
    const running = t.start(manifest, { 'failure-grace': '2m' })
    await t.until(() => running.log().includes('Warning: Deployment'))

    const { items } = await t.get('pods -l app=web')
    const { metadata } = items.find(({ spec }) => spec.schedulingGates)
    await t.kubectl([
      'patch',
      'pod',
      metadata.name,
      '--type',
      'merge',
      '-p',
      '{"spec":{"schedulingGates":null}}',
    ])
    const run = await running.done

    expect(run.outputs.rollback).toBe('Succeeded')
    expect(statesOf(run)).toEqual({ web: 'Failed', worker: 'Failed' })
  },
)

scenario(
  'a deploy warns about changed config that restarts nothing, unless that is declared',
  async (t) => {
    const container = 'envFrom: [{configMapRef: {name: settings}}]'
    const workloads =
      app(1, { container }) +
      app(1, {
        name: 'reloads',
        container,
        annotations: { 'kube-rollout/restart-on-config': 'false' },
      })
    await t.given(configMap({ v: '1' }) + workloads)

    const run = await t.given(configMap({ v: '2' }) + workloads)

    expect(warningsOf(run)).toEqual([
      `it changed, but Deployment ${t.namespace}/web did not restart`,
    ])
  },
)
