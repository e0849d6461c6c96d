import { expect } from '@jest/globals'
import fc from 'fast-check'
import {
  app,
  dataOf,
  DENIED,
  imageOf,
  LAST_STEP,
  PENDING,
  resource,
  resultsOf,
  UNAVAILABLE,
  writeTo,
} from './support/applying.js'
import {
  type ActionRun,
  configMap,
  type Fault,
  first,
  type ProxiedRequest,
  type Running,
  scenario,
  type Stage,
} from './support/index.js'

const CANCELLED = { phase: 'Cancelled', 'failure-reason': 'Cancelled', rollback: 'None' }

const MOMENTS: Record<string, (request: ProxiedRequest) => boolean> = {
  'the first read': () => true,
  'a dry run': ({ isDryRun }) => isDryRun,
  'a write': ({ isWrite }) => isWrite,
}
for (const [moment, matches] of Object.entries(MOMENTS)) {
  scenario(`a cancel ends a run that hangs in ${moment}`, async (t) => {
    const { kubeconfig, requests } = await t.faultProxy((request) =>
      matches(request) ? 'hang' : undefined,
    )
    const running = t.start(app(1), {}, { kubeconfig })
    await t.until(() => requests.some(matches))

    running.child.kill('SIGTERM')

    const run = await running.done
    expect(run.outputs).toMatchObject({ ...CANCELLED, changed: 'false', 'retry-count': '0' })
    expect(run.summary).toContain('Cancelled')
  })
}

scenario('a cancel says so if it cannot tell whether a write has landed', async (t) => {
  let silent = false
  const { kubeconfig } = await t.faultProxy(({ isWrite }) => {
    silent ||= isWrite
    return silent ? 'hang' : undefined
  })
  const running = t.start(configMap({}), {}, { kubeconfig })
  await t.until(() => silent)

  running.child.kill('SIGINT')

  const run = await running.done
  expect(run.outputs).toMatchObject({ ...CANCELLED, changed: 'true' })
  expect(run.log).toContain('its write got no answer, and may have landed')
})

scenario('a cancel does not leave a recreation half done', async (t) => {
  const fresh = (v: string) =>
    resource('ConfigMap', 'settings', { data: { v } }, { 'kube-rollout/recreate': 'always' })
  await t.given(fresh('1'))
  const { kubeconfig, requests } = await t.faultProxy(
    first(1, ({ isWrite, method }) => isWrite && method === 'PATCH', 'hang'),
  )
  const running = t.start(fresh('2'), {}, { kubeconfig })
  await t.until(() => requests.some(({ fault }) => fault))

  running.child.kill('SIGINT')

  const run = await running.done
  expect(run.outputs).toMatchObject(CANCELLED)
  expect(resultsOf(run)['ConfigMap/settings']).toMatch(/^Recreated/)
  expect(await dataOf(t)).toEqual({ v: '2' })
})

scenario('a cancel leaves a rollout running, and rolls nothing back', async (t) => {
  await t.given(app(1))
  const running = t.start(app(2, PENDING), { rollback: 'on-failure-or-timeout' })
  await t.until(() => running.log().includes('configured'))

  running.child.kill('SIGINT')

  const run = await running.done
  expect(run.outputs).toMatchObject(CANCELLED)
  expect(resultsOf(run)).toEqual({ 'Deployment/web': 'Configured Progressing' })
  expect(await imageOf(t)).toBe('lab.test/app:2')
})

scenario('a cancel ends a rollback, and says how far that got', async (t) => {
  await t.given(configMap({ v: '1' }) + app(1))
  let writes = 0
  const { kubeconfig } = await t.faultProxy((request) => {
    if (writeTo('deployments/web')(request) && ++writes > 1) return 'hang'
    return writeTo('/last')(request) ? DENIED : undefined
  })
  const running = t.start(configMap({ v: '2' }) + app(2) + LAST_STEP, {}, { kubeconfig })
  await t.until(() => writes > 1)

  running.child.kill('SIGINT')

  const run = await running.done
  expect(run.outputs).toMatchObject({ phase: 'Cancelled', rollback: 'Failed' })
  expect(resultsOf(run)).toMatchObject({
    'ConfigMap/settings': 'Restored Ready',
    'Deployment/web': 'Configured Ready',
  })
})

scenario('a cancel as a rollback begins says that nothing was restored', async (t) => {
  await t.given(configMap({ v: '1' }))
  let denied = false
  const { kubeconfig, requests } = await t.faultProxy((request) => {
    if (denied) return 'hang'
    denied = writeTo('/last')(request)
    return denied ? DENIED : undefined
  })
  const running = t.start(configMap({ v: '2' }) + LAST_STEP, {}, { kubeconfig })
  await t.until(() => requests.some(({ fault, path }) => fault && path.endsWith('/settings')))

  running.child.kill('SIGINT')

  expect((await running.done).outputs).toMatchObject({ phase: 'Cancelled', rollback: 'Failed' })
})

// The rest breaks a deploy at each of its writes in turn.

interface Mishap {
  fault?: Fault
  cancel?: boolean
}

const FAILURES: Mishap[] = [
  { fault: DENIED },
  { fault: UNAVAILABLE },
  { fault: 'reset' },
  { fault: 'lose-reply' },
]
const CANCELS: Mishap[] = [
  { cancel: true },
  { cancel: true, fault: 'lose-reply' },
  { cancel: true, fault: 'hang' },
]
const INPUTS = { release: 'shop', prune: 'true', 'max-retries': '0' }
const SEED = Number(process.env.SEED ?? 1)

/** Going to the next version updates, recreates, creates and prunes, over two stages. */
function version(number: number): string {
  const v = String(number)
  return (
    resource('ConfigMap', 'settings', { data: { v } }, { v }) +
    resource('ConfigMap', `only-${v}`, {}, { v }) +
    resource('Secret', 'keys', {}, { v, 'kube-rollout/recreate': 'always' }) +
    app(number, { spec: 'replicas: 0', annotations: { v, 'kube-rollout/stage': '1' } })
  )
}

/** The version of each object in the cluster. */
async function liveVersions(t: Stage): Promise<Record<string, number>> {
  const { items } = await t.get('configmaps,secrets,deployments')
  const versions: Record<string, number> = {}
  for (const { kind, metadata } of items) {
    if (metadata.annotations?.v) {
      versions[`${kind}/${metadata.name}`] = Number(metadata.annotations.v)
    }
  }
  return versions
}

/** The versions that the cluster must have, if the report is true. */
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
    if (message === 'it was deleted, and not made anew' && versions[name] === next) {
      delete versions[name]
    }
  }
  return versions
}

/** Undefined if the deploy has fewer writes than that. */
async function deployWith(
  t: Stage,
  manifest: string,
  at: number,
  { fault, cancel }: Mishap,
): Promise<ActionRun | undefined> {
  let writes = 0
  const { kubeconfig } = await t.faultProxy(({ isWrite }) => {
    if (!isWrite || ++writes !== at) return undefined
    if (cancel) running.child.kill('SIGINT')
    return fault
  })
  const running: Running<ActionRun> = t.start(manifest, INPUTS, { kubeconfig })
  const run = await running.done
  return writes >= at ? run : undefined
}

for (const [name, mishaps] of Object.entries({ fails: FAILURES, 'is cancelled': CANCELS })) {
  scenario(
    `whichever write ${name}, the report is true and the next deploy works (seed ${SEED})`,
    async (t) => {
      const picks = fc.sample(fc.constantFrom(...mishaps), { seed: SEED, numRuns: 30 })
      await t.given(version(0), INPUTS)
      let before = await liveVersions(t)
      let at = 1
      for (; ; at++) {
        const mishap = picks[at]
        const run = await deployWith(t, version(at), at, mishap)
        if (!run) break

        const live = await liveVersions(t)
        const { phase, rollback, changed } = run.outputs
        expect({ at, mishap, live }).toEqual({
          at,
          mishap,
          live: reportedVersions(run, before, at),
        })
        expect(run.outputs['failure-reason']).not.toBe('InternalError')
        expect(run.code === 0).toBe(phase === 'Completed')
        expect(rollback).toMatch(mishap.cancel ? /None/ : /None|Succeeded/)
        if (rollback === 'Succeeded' || changed === 'false') expect(live).toMatchObject(before)
        const names = [
          'ConfigMap/settings',
          `ConfigMap/only-${at}`,
          'Secret/keys',
          'Deployment/web',
        ]
        const wanted = Object.fromEntries(names.map((each) => [each, at]))
        if (phase === 'Completed') expect(live).toEqual(wanted)

        await t.given(version(at), INPUTS)
        before = await liveVersions(t)
        expect(before).toEqual(wanted)
      }
      // The record's writes come on top of these.
      expect(at).toBeGreaterThan(6)
    },
    { timeoutSeconds: 360 },
  )
}
