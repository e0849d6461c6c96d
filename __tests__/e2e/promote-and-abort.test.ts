import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { once } from 'node:events'
import { expect } from '@jest/globals'
import {
  app,
  configMaps,
  job,
  kindsNamedAfter,
  liveData,
  liveImage,
  liveNames,
  liveSpec,
  pauseDeploy,
  QUICK_BLUE_GREEN,
  QUICK_CANARY,
  readReleaseRecord,
  RELEASE,
  scenario,
  type TestContext,
  type Variables,
  versionedApp,
  warningsOf,
} from './support/index.js'

const runMode = (t: TestContext, mode: string, inputs?: Variables) =>
  t.deploy(undefined, { ...RELEASE, mode, ...inputs })

scenario(
  "a later run promotes a paused canary, with the paused run's commit and inputs",
  async (t) => {
    await t.given(versionedApp(1) + configMaps('old'), RELEASE)
    const paused = await pauseDeploy(
      t,
      versionedApp(2),
      { ...QUICK_CANARY, prune: 'true' },
      { env: { GITHUB_SHA: 'c0ffee1' } },
    )
    const { candidate } = paused.outputs

    expect(paused.outputs).toMatchObject({ changed: 'true', revision: '1' })
    expect(paused.log).toContain(`\`mode: promote\` and \`candidate: ${candidate}\``)
    expect(paused.summary).toMatch(/\| 50% \| 50% \|.*Passed/)
    expect(await liveImage(t)).toBe('lab.test/app:1')
    // There is no Job, so nothing expires.
    expect(await kindsNamedAfter(t, candidate)).toEqual(['ConfigMap', 'Deployment', 'Secret'])
    for (const mode of ['plan', 'watch']) {
      const run = await t.deploy(undefined, { ...RELEASE, mode, manifests: 'app.yaml' })
      expect(warningsOf(run)).toContain(
        `the release has the paused canary ${candidate} of commit c0ffee1`,
      )
    }

    const run = await runMode(t, 'promote', { candidate, manifests: 'not-checked-out/' })

    expect(run.outputs).toMatchObject({ status: 'Completed', revision: '2', candidate: '' })
    expect(await liveImage(t)).toBe('lab.test/app:2')
    expect(await liveData(t)).toEqual({ version: '2' })
    expect(await liveNames(t, 'configmaps')).toEqual(['settings'])
    expect(await kindsNamedAfter(t, candidate)).toEqual([])
    const { revisions, candidates, unsettledBy } = await readReleaseRecord(t)
    expect([revisions[1].commit, candidates, unsettledBy]).toEqual([
      'c0ffee1',
      undefined,
      undefined,
    ])
    expect((await runMode(t, 'abort', { candidate })).outputs['failure-reason']).toBe('Superseded')
    expect((await t.given(versionedApp(2), RELEASE)).outputs).toMatchObject({
      changed: 'false',
      revision: '2',
    })
  },
)

scenario('the command pauses and rejects a blue-green deploy', async (t) => {
  await t.given(versionedApp(1), RELEASE)
  t.write('app.yaml', versionedApp(2))
  const flags = ['-n', t.namespace, '--release', 'shop', '--json']
  const strategy = ['--strategy', 'blue-green', '--hold', '0s', '--promote', 'manual']

  const paused = await t.cli(['deploy', 'app.yaml', ...strategy, ...flags])
  const { phase, candidate } = JSON.parse(paused.stdout)
  const aborted = await t.cli(['reject', '--candidate', candidate.id, ...flags])

  expect([paused.code, phase, aborted.code]).toEqual([0, 'Paused', 0])
  expect(JSON.parse(aborted.stdout)).toMatchObject({ mode: 'abort', changed: true, revision: 1 })
  expect(aborted.stderr).toContain('Now live: lab.test/app:1 (revision 1).')
  expect((await liveSpec(t, 'service/web')).selector).toEqual({ app: 'web' })
  expect(await kindsNamedAfter(t, candidate.id)).toEqual([])
  expect((await runMode(t, 'abort')).outputs).toMatchObject({
    status: 'Completed',
    changed: 'false',
  })
})

scenario(
  'a new deploy replaces a paused candidate, whose approval then does nothing',
  async (t) => {
    await t.given(versionedApp(1), RELEASE)
    const stale = (await pauseDeploy(t, versionedApp(2), QUICK_BLUE_GREEN)).outputs.candidate
    const newer = await pauseDeploy(t, versionedApp(3))

    for (const mode of ['promote', 'abort']) {
      const { outputs } = await runMode(t, mode, { candidate: stale })
      expect(outputs).toMatchObject({ 'failure-reason': 'Superseded', changed: 'false' })
    }

    expect(warningsOf(newer)).toContainEqual(
      expect.stringMatching(`removed the paused .* ${stale}`),
    )
    expect(await kindsNamedAfter(t, stale)).toEqual([])
    expect(await kindsNamedAfter(t, newer.outputs.candidate)).toContain('Deployment')
    expect(await liveImage(t)).toBe('lab.test/app:1')
  },
)

scenario("a promotion repeats the paused run's requests, but no command and no Job", async (t) => {
  const token = 'tok-5e1f0c9a77'
  const headers: (string | undefined)[] = []
  let status = 200
  const server = createServer((request, response) => {
    headers.push(request.headers.authorization)
    response.writeHead(status).end(`refused ${request.headers.authorization}`)
  }).listen(0, '127.0.0.1')
  t.defer(() => server.close())
  await once(server, 'listening')
  const checks = `
- http: http://127.0.0.1:${(server.address() as AddressInfo).port}/
  headers: { Authorization: Bearer ${token} }
  interval: 100ms
- { name: smoke, run: echo ran-the-command }`
  const annotations = { 'kube-rollout/stage': '-1', 'kube-rollout/recreate': 'always' }
  await t.given(app(1), RELEASE)
  const paused = await pauseDeploy(t, job({ annotations }) + app(2), { ...QUICK_CANARY, checks })
  const { uid } = (await t.get('job/migrate')).metadata
  expect(JSON.stringify(await readReleaseRecord(t))).not.toContain('ran-the-command')
  headers.length = 0
  status = 500

  const run = await runMode(t, 'promote')

  expect(run.outputs).toMatchObject({
    'failure-reason': 'CheckFailed',
    rollback: 'Succeeded',
    revision: '1',
  })
  expect(new Set(headers)).toEqual(new Set([`Bearer ${token}`]))
  expect(warningsOf(run)).toContain("the paused deploy's run checks are not repeated: smoke")
  expect(run.log).toContain('refused Bearer ***')
  expect(JSON.stringify([paused, run, await readReleaseRecord(t)])).not.toContain(token)
  expect((await t.get('job/migrate')).metadata.uid).toBe(uid)
  expect(await liveImage(t)).toBe('lab.test/app:1')
  expect(await kindsNamedAfter(t, paused.outputs.candidate)).toEqual([])
})

scenario('a candidate that was deleted during the pause is not promoted', async (t) => {
  await t.given(versionedApp(1), RELEASE)
  const { candidate } = (await pauseDeploy(t, versionedApp(2))).outputs
  await t.kubectl(`delete deployment web-canary-${candidate}`)

  const run = await runMode(t, 'promote')

  expect(run.outputs).toMatchObject({ 'failure-reason': 'Deleted', changed: 'false' })
  expect(await liveImage(t)).toBe('lab.test/app:1')
})
