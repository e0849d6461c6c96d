// Fails or cancels a deploy at each of its writes in turn, and compares the report with the cluster.
import { expect } from '@jest/globals'
import fc from 'fast-check'
import {
  type ActionRun,
  app,
  coreObject,
  type Fault,
  FORBIDDEN,
  resultsOf,
  type Running,
  scenario,
  type TestContext,
  UNAVAILABLE,
} from './support/index.js'

/** What happens at one write: the proxy injects a fault, the run is cancelled, or both. */
interface Disruption {
  fault?: Fault
  cancel?: boolean
}

const FAILURES: Disruption[] = [
  { fault: FORBIDDEN },
  { fault: UNAVAILABLE },
  { fault: 'reset' },
  { fault: 'lose-reply' },
]
const CANCELS: Disruption[] = [
  { cancel: true },
  { cancel: true, fault: 'lose-reply' },
  { cancel: true, fault: 'hang' },
]
const INPUTS = { release: 'shop', prune: 'true', 'max-retries': '0' }
const SEED = Number(process.env.SEED ?? 1)

/** Deploying the next version updates, recreates, creates and prunes objects, in two stages. */
function manifestAt(number: number): string {
  const v = String(number)
  return (
    coreObject('ConfigMap', 'settings', { data: { v } }, { v }) +
    coreObject('ConfigMap', `only-${v}`, {}, { v }) +
    coreObject('Secret', 'keys', {}, { v, 'kube-rollout/recreate': 'always' }) +
    app(number, { spec: 'replicas: 0', annotations: { v, 'kube-rollout/stage': '1' } })
  )
}

/** The version of each object in the cluster. */
async function liveVersions(t: TestContext): Promise<Record<string, number>> {
  const { items } = await t.get('configmaps,secrets,deployments')
  const versions: Record<string, number> = {}
  for (const { kind, metadata } of items) {
    if (metadata.annotations?.v) {
      versions[`${kind}/${metadata.name}`] = Number(metadata.annotations.v)
    }
  }
  return versions
}

/** The versions that the cluster must have, if the run's report is accurate. */
function reportedVersions(
  run: ActionRun,
  before: Record<string, number>,
  next: number,
): Record<string, number> {
  const versions = { ...before }
  for (const [name, result] of Object.entries(resultsOf(run))) {
    if (/^(Created|Configured|Recreated)/.test(result)) versions[name] = next
    if (result.startsWith('Pruned')) delete versions[name]
  }
  for (const { object, message } of run.entries) {
    const name = `${object?.kind}/${object?.name}`
    if (message === 'it was deleted, but not created again' && versions[name] === next) {
      delete versions[name]
    }
  }
  return versions
}

/** Deploys, and disrupts one write. Returns `undefined` if the deploy never reaches that write. */
async function deployWithDisruption(
  t: TestContext,
  manifest: string,
  writeNumber: number,
  { fault, cancel }: Disruption,
): Promise<ActionRun | undefined> {
  let writes = 0
  const { kubeconfig } = await t.faultProxy(({ isWrite }) => {
    if (!isWrite || ++writes !== writeNumber) return undefined
    if (cancel) running.child.kill('SIGINT')
    return fault
  })
  const running: Running<ActionRun> = t.start(manifest, INPUTS, { kubeconfig })
  const run = await running.done
  return writes >= writeNumber ? run : undefined
}

for (const [outcome, disruptions] of Object.entries({ fails: FAILURES, 'is cancelled': CANCELS })) {
  scenario(
    `if any write ${outcome}, the report is accurate and the next deploy works (seed ${SEED})`,
    async (t) => {
      const sampled = fc.sample(fc.constantFrom(...disruptions), { seed: SEED, numRuns: 30 })
      await t.given(manifestAt(0), INPUTS)
      let before = await liveVersions(t)
      let writeNumber = 1
      for (; ; writeNumber++) {
        const disruption = sampled[writeNumber]
        const run = await deployWithDisruption(t, manifestAt(writeNumber), writeNumber, disruption)
        if (!run) break

        const live = await liveVersions(t)
        const { phase, rollback, changed } = run.outputs
        expect({ writeNumber, disruption, live }).toEqual({
          writeNumber,
          disruption,
          live: reportedVersions(run, before, writeNumber),
        })
        expect(run.outputs['failure-reason']).not.toBe('InternalError')
        expect(run.code === 0).toBe(phase === 'Completed')
        expect(rollback).toMatch(disruption.cancel ? /None/ : /None|Succeeded/)
        if (rollback === 'Succeeded' || changed === 'false') expect(live).toMatchObject(before)
        const names = [
          'ConfigMap/settings',
          `ConfigMap/only-${writeNumber}`,
          'Secret/keys',
          'Deployment/web',
        ]
        const expected = Object.fromEntries(names.map((each) => [each, writeNumber]))
        if (phase === 'Completed') expect(live).toEqual(expected)

        await t.given(manifestAt(writeNumber), INPUTS)
        before = await liveVersions(t)
        expect(before).toEqual(expected)
      }
      // The objects alone take six writes, and the release record takes more.
      expect(writeNumber).toBeGreaterThan(6)
    },
    { timeoutSeconds: 360 },
  )
}
