// Cancelling a run with a signal, at each point of a deploy.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect } from '@jest/globals'
import { startPostStep } from '../../lab/runner.mjs'
import {
  app,
  configMap,
  coreObject,
  failFirst,
  FORBIDDEN,
  isWriteTo,
  LAST_STAGE,
  liveData,
  liveImage,
  liveNames,
  LOCK_NAME,
  type ProxiedRequest,
  RELEASE,
  resultsOf,
  scenario,
  UNSCHEDULABLE,
} from './support/index.js'

const CANCELLED = { phase: 'Cancelled', 'failure-reason': 'Cancelled', rollback: 'None' }

const REQUEST_TYPES: Record<string, (request: ProxiedRequest) => boolean> = {
  'the first read': () => true,
  'a dry run': ({ isDryRun }) => isDryRun,
  'a write': ({ isWrite }) => isWrite,
}
for (const [requestType, matches] of Object.entries(REQUEST_TYPES)) {
  scenario(`cancelling ends a run that hangs during ${requestType}`, async (t) => {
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

scenario('a cancelled run reports a write whose outcome is unknown', async (t) => {
  let isHanging = false
  const { kubeconfig } = await t.faultProxy(({ isWrite }) => {
    isHanging ||= isWrite
    return isHanging ? 'hang' : undefined
  })
  const running = t.start(configMap({}), {}, { kubeconfig })
  await t.until(() => isHanging)

  running.child.kill('SIGINT')

  const run = await running.done
  expect(run.outputs).toMatchObject({ ...CANCELLED, changed: 'true' })
  expect(run.log).toContain('its write got no response, and may have taken effect')
})

scenario('cancelling between the delete and the create still recreates the object', async (t) => {
  const alwaysRecreated = (v: string) =>
    coreObject('ConfigMap', 'settings', { data: { v } }, { 'kube-rollout/recreate': 'always' })
  await t.given(alwaysRecreated('1'))
  const { kubeconfig, requests } = await t.faultProxy(
    failFirst(1, ({ isWrite, method }) => isWrite && method === 'PATCH', 'hang'),
  )
  const running = t.start(alwaysRecreated('2'), {}, { kubeconfig })
  await t.until(() => requests.some(({ fault }) => fault))

  running.child.kill('SIGINT')

  const run = await running.done
  expect(run.outputs).toMatchObject(CANCELLED)
  expect(resultsOf(run)['ConfigMap/settings']).toMatch(/^Recreated/)
  expect(await liveData(t)).toEqual({ v: '2' })
})

scenario('cancelling leaves the rollout running and rolls nothing back', async (t) => {
  await t.given(app(1))
  const running = t.start(app(2, UNSCHEDULABLE), { rollback: 'on-failure-or-timeout' })
  await t.until(() => running.log().includes('configured'))

  running.child.kill('SIGINT')

  const run = await running.done
  expect(run.outputs).toMatchObject(CANCELLED)
  expect(resultsOf(run)).toEqual({ 'Deployment/web': 'Configured Progressing' })
  expect(await liveImage(t)).toBe('lab.test/app:2')
})

scenario('the post step cancels a run that got no signal, as in a container job', async (t) => {
  // The lab's own folder may be too deep for the path of a socket.
  const temp = mkdtempSync(join(tmpdir(), 'runner-'))
  t.defer(() => rmSync(temp, { recursive: true }))
  const running = t.start(app(1, UNSCHEDULABLE), RELEASE, { temp })
  await t.until(() => running.log().includes('created'))

  const post = await startPostStep({ workspace: t.workspace, temp }).done

  expect(post).toMatchObject({ code: 0, log: expect.stringContaining('has been cancelled') })
  expect((await running.done).outputs).toMatchObject(CANCELLED)
  expect(await liveNames(t, 'secrets')).not.toContain(LOCK_NAME)
  const afterTheEnd = await startPostStep({ workspace: t.workspace, temp }).done
  expect(afterTheEnd).toMatchObject({ code: 0, log: '' })
})

scenario('cancelling stops a rollback and reports which objects were restored', async (t) => {
  await t.given(configMap({ v: '1' }) + app(1))
  let writes = 0
  const { kubeconfig } = await t.faultProxy((request) => {
    if (isWriteTo('deployments/web')(request) && ++writes > 1) return 'hang'
    return isWriteTo('/last')(request) ? FORBIDDEN : undefined
  })
  const running = t.start(configMap({ v: '2' }) + app(2) + LAST_STAGE, {}, { kubeconfig })
  await t.until(() => writes > 1)

  running.child.kill('SIGINT')

  const run = await running.done
  expect(run.outputs).toMatchObject({ phase: 'Cancelled', rollback: 'Failed' })
  expect(resultsOf(run)).toMatchObject({
    'ConfigMap/settings': 'Restored Ready',
    'Deployment/web': 'Configured Ready',
  })
})

scenario('cancelling at the start of a rollback reports the rollback as failed', async (t) => {
  await t.given(configMap({ v: '1' }))
  let hasFailed = false
  const { kubeconfig, requests } = await t.faultProxy((request) => {
    if (hasFailed) return 'hang'
    hasFailed = isWriteTo('/last')(request)
    return hasFailed ? FORBIDDEN : undefined
  })
  const running = t.start(configMap({ v: '2' }) + LAST_STAGE, {}, { kubeconfig })
  await t.until(() => requests.some(({ fault, path }) => fault && path.endsWith('/settings')))

  running.child.kill('SIGINT')

  expect((await running.done).outputs).toMatchObject({ phase: 'Cancelled', rollback: 'Failed' })
})
