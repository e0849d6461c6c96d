// What happens to the Jobs of a run that does not complete.
import { expect } from '@jest/globals'
import {
  configMap,
  job,
  MISSING_IMAGE,
  resultsOf,
  scenario,
  secret,
  shell,
  UNSCHEDULABLE,
} from './support/index.js'

const SUSPENDED = 'Job/migrate (suspended until the next deploy)'

scenario('a Job that has not started is suspended, and the same files run it later', async (t) => {
  const container = `${shell('true')}\nenvFrom: [{secretRef: {name: keys}}]`
  const manifest = job({ container, spec: 'backoffLimit: 0' })

  const failed = await t.deploy(manifest, { 'failure-grace': '1s', rollback: 'never' })

  expect(failed.log).toContain(`Left in place: ${SUSPENDED}.`)
  await t.until(async () => (await t.get('pods')).items.length === 0)
  await t.apply(secret({ url: 'db.lab.test' }))
  expect(resultsOf(await t.given(manifest))).toEqual({ 'Job/migrate': 'Configured Ready' })
  const { metadata, status } = await t.get('job/migrate')
  expect([status.succeeded, status.failed]).toEqual([1, undefined])
  expect(Object.keys(metadata.annotations)).not.toContain('status.kube-rollout/suspended')
})

scenario('a suspended Job is replaced by a corrected one', async (t) => {
  await t.given(configMap({ v: '1' }))

  const failed = await t.deploy(configMap({ v: '2' }) + job(MISSING_IMAGE))

  expect(failed.outputs.rollback).toBe('Succeeded')
  expect(failed.log).toContain(SUSPENDED)
  expect(failed.log).not.toContain('cannot be undone')
  expect(resultsOf(await t.given(job()))).toEqual({ 'Job/migrate': 'Recreated Ready' })
})

scenario('a timeout suspends a waiting Job, and mode: watch does not pass it', async (t) => {
  const manifest = job(UNSCHEDULABLE)

  const run = await t.deploy(manifest, { 'progress-deadline': '1s' })

  expect(run.outputs.phase).toBe('TimedOut')
  expect(run.log).not.toContain('The rollout continues')
  expect((await t.get('job/migrate')).spec.suspend).toBe(true)
  expect((await t.deploy(manifest, { mode: 'watch' })).outputs['failure-reason']).toBe(
    'NotVerified',
  )
})

scenario('a cancel suspends a waiting Job, and lets a running one finish', async (t) => {
  const backup = job({
    name: 'backup',
    ...t.gated(shell('until [ -e /gate/open ]; do sleep 0.2; done')),
  })
  const running = t.start(job(UNSCHEDULABLE) + backup)
  await t.until(async () => (await t.get('job/backup'))?.status.ready === 1)

  running.child.kill('SIGINT')

  expect((await running.done).log).toMatch(/Left in place: .*Job\/backup \(not stopped\)/)
  expect((await t.get('job/migrate')).spec.suspend).toBe(true)
  t.openGate()
  await t.until(async () => (await t.get('job/backup')).status.succeeded === 1)
})
