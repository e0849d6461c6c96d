// Readiness of custom resources. No operator runs: each scenario writes the status itself.
import { expect } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import {
  crd,
  errorsByName,
  jsonDocument,
  NEVER_READY,
  scenario,
  shell,
  statefulSet,
  statesOf,
  type TestContext,
  waitForLog,
  warningsOf,
} from './support/index.js'

const readyCondition = (status: string, reason?: string) => ({
  conditions: [{ type: 'Ready', status, reason }],
})

/** Installs a CRD for each kind. `waitFor` and `setStatus` act on the kind's object named `a`. */
async function createFakeOperator(
  t: TestContext,
  kinds: string[],
  annotations?: Record<string, string>,
) {
  const group = `${t.namespace}.lab.test`
  const plural = (kind: string) => `${kind.toLowerCase()}s.${group}`
  const names = kinds.map((kind) => `crd/${plural(kind)}`).join(' ')
  t.defer(() => t.kubectl(`delete ${names} --wait=false --ignore-not-found`))
  await t.apply(kinds.map((kind) => crd(group, kind)).join(''))
  for (const pair of Object.entries(annotations ?? {})) {
    await t.kubectl(['annotate', ...names.split(' '), pair.join('=')])
  }
  await t.kubectl(`wait ${names} --for=condition=Established`)
  return {
    group,
    manifest: (kind: string, spec: object = {}, metadata: object = {}) =>
      jsonDocument({ apiVersion: `${group}/v1`, kind, metadata: { name: 'a', ...metadata }, spec }),
    waitFor: (kind: string): Promise<LiveObject> => t.until(() => t.get(`${plural(kind)}/a`)),
    setStatus: (kind: string, status: object) =>
      t.kubectl([
        'patch',
        `${plural(kind)}/a`,
        '--subresource=status',
        '--type=merge',
        '-p',
        JSON.stringify({ status }),
      ]),
  }
}

function ownedBy({ apiVersion, kind, metadata: { name, uid } }: LiveObject) {
  return { ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] }
}

scenario('a status from before the change is ignored, whether it is ready or failed', async (t) => {
  const operator = await createFakeOperator(t, ['Database'])
  await t.apply(operator.manifest('Database', { size: 1 }))
  await operator.setStatus('Database', readyCondition('True'))

  const second = t.start(operator.manifest('Database', { size: 2 }), { rollback: 'never' })
  await waitForLog(t, second, 'waiting for the operator to observe the change')
  await operator.setStatus('Database', {
    ...readyCondition('False'),
    failureMessage: 'no such size',
  })
  expect(errorsByName(await second.done).a).toMatchObject({
    reason: 'ResourceFailed',
    detail: 'no such size',
  })

  const third = t.start(operator.manifest('Database', { size: 3 }), { 'failure-grace': '0s' })
  await waitForLog(t, third, 'no such size')
  await operator.setStatus('Database', { ...readyCondition('True'), failureMessage: null })
  expect((await third.done).outputs.status).toBe('Completed')
})

scenario('objects without a status are Unverified, with one warning per kind', async (t) => {
  const operator = await createFakeOperator(t, ['Note'])
  const manifest = operator.manifest('Note') + operator.manifest('Note', {}, { name: 'b' })

  const run = await t.deploy(manifest)
  const strict = await t.deploy(manifest, { strict: 'true' })

  expect(statesOf(run)).toEqual({ a: 'Unverified', b: 'Unverified' })
  expect(run.outputs.status).toBe('Completed (1 warning)')
  expect(Number(run.outputs.duration)).toBeGreaterThanOrEqual(10)
  expect(strict.outputs).toMatchObject({ 'failure-reason': 'NotVerified', 'error-count': '2' })
})

scenario(
  'an object whose schema has no status is ready, even if its CRD cannot be read',
  async (t) => {
    const group = `${t.namespace}.lab.test`
    const definition = crd(group, 'Rule')
      .replace('"subresources":{"status":{}},', '')
      .replace(
        '"x-kubernetes-preserve-unknown-fields":true',
        '"properties":{"spec":{"type":"object"}}',
      )
    const rule = (name: string) =>
      jsonDocument({ apiVersion: `${group}/v1`, kind: 'Rule', metadata: { name } })
    t.defer(() => t.kubectl(`delete crd/rules.${group} --wait=false --ignore-not-found`))

    const withCrd = await t.deploy(definition + rule('a'), { strict: 'true' })
    const kubeconfig = await t.kubeconfigFor([
      { apiGroups: [group], resources: ['*'], verbs: ['*'] },
    ])
    await t.until(() => t.kubectl(`get --raw /openapi/v3/apis/${group}/v1`).catch(() => ''))
    const withoutCrd = await t.deploy(rule('b'), { strict: 'true' }, { kubeconfig })

    expect([withCrd.outputs.status, statesOf(withCrd).a]).toEqual(['Completed', 'Ready'])
    expect([withoutCrd.outputs.status, statesOf(withoutCrd).b]).toEqual(['Completed', 'Ready'])
  },
)

scenario(
  "a CRD's ready-when rule applies to its objects, and warns if it cannot be evaluated",
  async (t) => {
    const operator = await createFakeOperator(t, ['Cache'], {
      'kube-rollout/ready-when': 'status.warm >= spec.shards',
    })
    const run = t.start(operator.manifest('Cache', { shards: 2 }))
    await operator.waitFor('Cache')

    await operator.setStatus('Cache', { warm: 'all', ...readyCondition('True') })
    await waitForLog(t, run, 'its ready-when rule cannot be evaluated')
    await operator.setStatus('Cache', { warm: 2, ...readyCondition('False', 'Failed') })

    const result = await run.done
    expect(result.outputs.phase).toBe('Completed')
    expect(warningsOf(result)).toEqual(['its ready-when rule cannot be evaluated'])
  },
)

scenario('a condition that suggests a failure fails the deploy after failure-grace', async (t) => {
  const operator = await createFakeOperator(t, ['Bucket'])
  const run = t.start(operator.manifest('Bucket'), { 'failure-grace': '2s' })
  await operator.waitFor('Bucket')

  await operator.setStatus('Bucket', readyCondition('False', 'CreateFailed'))

  const result = await run.done
  expect(warningsOf(result)).toContain('it reports a failure')
  expect(errorsByName(result).a).toMatchObject({
    reason: 'ResourceFailed',
    detail: 'Ready=False (CreateFailed)',
  })
})

scenario("a Machine's failure is reported on its MachineDeployment", async (t) => {
  const operator = await createFakeOperator(t, ['MachineDeployment', 'MachineSet', 'Machine'])
  // The deployer has no permissions on built-in workloads, and that must not cause a warning.
  const kubeconfig = await t.kubeconfigFor([
    { apiGroups: [operator.group], resources: ['*'], verbs: ['*'] },
    { apiGroups: [''], resources: ['events'], verbs: ['list', 'watch'] },
  ])
  const run = t.start(operator.manifest('MachineDeployment'), { rollback: 'never' }, { kubeconfig })
  const machineDeployment = await operator.waitFor('MachineDeployment')
  await operator.setStatus(
    'MachineDeployment',
    readyCondition('False', 'WaitingForAvailableMachines'),
  )
  await t.apply(operator.manifest('MachineSet', {}, ownedBy(machineDeployment)))
  const owner = ownedBy(await operator.waitFor('MachineSet'))
  await t.apply(
    ['a', 'b', 'c'].map((name) => operator.manifest('Machine', {}, { name, ...owner })).join(''),
  )

  await operator.setStatus('Machine', { failureMessage: 'no instance type m9.huge' })

  const result = await run.done
  expect(result.outputs.status).toBe('Failed (1 error)')
  expect(errorsByName(result).a).toMatchObject({
    reason: 'ResourceFailed',
    detail: '1 of 3 Machines: no instance type m9.huge',
    chain: ['MachineDeployment/a', 'MachineSet/a', 'Machine/a'],
  })
})

scenario("a crashing pod in an operator's StatefulSet is reported with its log", async (t) => {
  const operator = await createFakeOperator(t, ['Queue'])
  const annotations = { 'kube-rollout/max-crashes': '1' }
  const run = t.start(operator.manifest('Queue', {}, { annotations }), { 'failure-grace': '1s' })
  const { ownerReferences } = ownedBy(await operator.waitFor('Queue'))
  await operator.setStatus('Queue', readyCondition('False'))

  const crashingSet = statefulSet({
    container: `${shell('echo disk-$((40+2))-full; exit 1')}\n${NEVER_READY}`,
  })
  await t.apply(
    crashingSet.replace('metadata:\n', `$&  ownerReferences: ${JSON.stringify(ownerReferences)}\n`),
  )

  const error = errorsByName(await run.done).a
  expect(error).toMatchObject({
    reason: 'CrashLoop',
    chain: ['Queue/a', 'StatefulSet/web', 'Pod/web-0', 'container app'],
  })
  expect(error.evidence?.logs[0].text).toBe('disk-42-full')
})
