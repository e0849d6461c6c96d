// Whether a chart's first deploy with `release` is an install or an upgrade.
import { expect } from '@jest/globals'
import {
  CHART,
  deployment,
  errorsOf,
  hookJob,
  hookObject,
  liveData,
  runHelm,
  scenario,
  writeChart,
} from './support/index.js'

const OPERATION = '{{ if .Release.IsUpgrade }}upgrade{{ else }}install{{ end }}'
const WEB = deployment({ pod: 'nodeName: virtual' })
const SETTINGS = `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {as: ${OPERATION}}\n`

scenario('a chart that was piped in without a release is upgraded, not installed', async (t) => {
  const seed = hookObject('ConfigMap/seed', 'post-install', { data: { by: '{{ .Values.by }}' } })
  writeChart(t, { 'templates/all.yaml': WEB + SETTINGS + seed, 'values.yaml': 'by: second' })
  await t.given(await runHelm(t, 'template', 'shop', 'chart', '--set=by=first'))

  await t.given(undefined, CHART)

  expect(await liveData(t)).toEqual({ as: 'upgrade' })
  expect(await liveData(t, 'configmap/seed')).toEqual({ by: 'first' })
})

scenario('an install that failed is watched and tried again as an install', async (t) => {
  const seed = hookJob(t, 'seed', 'post-install', { script: 'false' })
  writeChart(t, { 'templates/all.yaml': WEB + SETTINGS, 'templates/seed.yaml': seed })
  expect((await t.deploy(undefined, CHART)).outputs['failure-reason']).toBe('JobFailed')

  const watch = await t.deploy(undefined, { ...CHART, mode: 'watch' })
  expect(watch.outputs['failure-reason']).toBe('JobFailed')

  t.write('chart/templates/seed.yaml', '')
  await t.given(undefined, CHART)
  expect(await liveData(t)).toEqual({ as: 'install' })
})

scenario("Helm's objects do not stand in for a record that cannot be found", async (t) => {
  writeChart(t, { 'templates/all.yaml': WEB })
  await runHelm(t, 'install', 'shop', 'chart')
  await t.kubectl('delete secret -l owner=helm')

  const run = await t.deploy(undefined, { ...CHART, 'take-over': 'helm' })

  expect(errorsOf(run)[0]?.detail).toContain('HELM_DRIVER')
})
