// `mode: history`, the plan of a rollback, and what a manual rollback reports.
import { expect } from '@jest/globals'
import {
  actionsOf,
  configMap,
  liveImage,
  pauseDeploy,
  readReleaseRecord,
  RELEASE,
  RELEASE_WITH_PRUNE,
  scenario,
  versionedApp,
  virtualDeployment,
  warningsOf,
} from './support/index.js'

const web = (tag: number) => virtualDeployment({ image: `lab.test/app:${tag}` })
const HISTORY = { ...RELEASE, mode: 'history' }

scenario('history lists each revision, even a damaged one, and writes nothing', async (t) => {
  expect(warningsOf(await t.given(undefined, HISTORY))).toEqual([
    expect.stringContaining('no deploy of release shop has completed'),
  ])
  for (const tag of [1, 2]) await t.given(web(tag), RELEASE)

  const proxy = await t.faultProxy()
  const { summary, outputs } = await t.given(undefined, HISTORY, proxy)
  expect(summary).toMatch(/\| 2 \(live\) .*app:2.*\n\| 1 .*app:1/)
  expect(outputs).toMatchObject({ revision: '2', changed: 'false' })
  expect(proxy.requests.filter(({ method }) => method !== 'GET')).toEqual([])

  const [first] = (await readReleaseRecord(t)).revisions
  await t.kubectl(`delete secret kube-rollout.shop.${first.id}.0`)
  const { code, stdout } = await t.cli(`history -n ${t.namespace} --release shop --json`.split(' '))
  const { history, warnings } = JSON.parse(stdout)
  const common = { time: expect.any(String), commit: 'a'.repeat(40), abandoned: false }
  expect(history).toEqual([
    { ...common, revision: 2, live: true, images: ['lab.test/app:2'] },
    { ...common, revision: 1, live: false },
  ])
  expect(warnings).toMatchObject([{ message: expect.stringContaining('revision 1 is damaged') }])
  expect(code).toBe(0)
})

scenario('a rollback can be planned, and says where it goes', async (t) => {
  await t.given(web(1), RELEASE)
  await t.given(web(2) + configMap({}), RELEASE)
  const record = await readReleaseRecord(t)
  const toRevision = (revision: string, mode: string) =>
    t.given(undefined, { ...RELEASE_WITH_PRUNE, mode, revision })

  const unchanged = await toRevision('2', 'rollback')
  expect(unchanged.log).toContain('this rollback changed nothing')
  expect(unchanged.log).toContain('set `revision` to 1')

  const plan = await toRevision('1', 'plan')
  expect(plan.summary).toContain('Plan of a rollback from revision 2 to 1: Completed')
  expect(plan.summary).toMatch(/^\+.*image: lab.test\/app:1/m)
  expect(actionsOf(plan)).toEqual({
    'Deployment/web': 'Configured',
    'ConfigMap/settings': 'Pruned',
  })
  expect(await liveImage(t)).toBe('lab.test/app:2')
  expect(await readReleaseRecord(t)).toEqual(record)

  const rollback = await toRevision('1', 'rollback')
  expect(rollback.summary).toContain('Rollback from revision 2 to 1: Completed in')
  expect(actionsOf(rollback)).toEqual(actionsOf(plan))
})

scenario('history names a paused canary, and a rollback that removes it is a change', async (t) => {
  await t.given(versionedApp(1), RELEASE)
  const { candidate } = (await pauseDeploy(t, versionedApp(2))).outputs

  expect(warningsOf(await t.given(undefined, HISTORY))).toEqual([
    expect.stringContaining(`the release has the paused canary ${candidate}`),
  ])

  const rollback = await t.given(undefined, { ...RELEASE, mode: 'rollback' })
  expect(rollback.outputs).toMatchObject({ revision: '1', changed: 'true' })
  expect(rollback.log).not.toContain('changed nothing')
})
