// Checks against the lab's real Prometheus.
import { expect } from '@jest/globals'
import { findExample } from './support/doc-examples.js'
import {
  configMap,
  errorsOf,
  PROMETHEUS_URL,
  scenario,
  startRequests,
  useTraffic,
  warningsOf,
  webApp,
} from './support/index.js'

function query(promQl: string, rest: object = {}): object {
  return {
    prometheus: PROMETHEUS_URL,
    query: promQl,
    expect: 'value == 1',
    interval: '200ms',
    ...rest,
  }
}

scenario(
  'the documented error rate passes a healthy version, and rolls back a broken one',
  async (t) => {
    await useTraffic(t)
    const checks =
      `${findExample('docs/checks.md', 'Prometheus checks')}  interval: 500ms\n`.replace(
        'http://prometheus.monitoring.svc:9090',
        PROMETHEUS_URL,
      )
    await t.given(webApp({ drainSeconds: 0 }))
    await startRequests(t, { via: 'service', perSecond: 5 })
    const healthy = await t.given(webApp({ drainSeconds: 0 }), { checks })

    const run = await t.deploy(webApp({ version: '2', errorPercent: 100, drainSeconds: 0 }), {
      checks,
    })

    expect(JSON.parse(healthy.outputs.checks)).toMatchObject([{ result: 'Passed', value: 0 }])
    expect(run.outputs).toMatchObject({ 'failure-reason': 'CheckFailed', rollback: 'Succeeded' })
    expect(errorsOf(run)[0].detail).toMatch(
      new RegExp(
        `^expected .value < 0.01., but got .*\nQuery: .*namespace="${t.namespace}", pod=~"web-\\w+-\\w+"`,
      ),
    )
    expect(run.log).toContain('version 2 failed a request')
    expect(run.summary).toContain('xychart-beta')
  },
)

scenario('$stable_pods are the replaced pods, and without any the check is skipped', async (t) => {
  await useTraffic(t)
  const pods = 'label_replace(vector(0), "pods", "$stable_pods", "", "")'
  const checks = JSON.stringify([query(pods, { failures: 1 })])
  const first = await t.given(webApp({ drainSeconds: 0 }), { checks })
  const [{ metadata }] = (await t.get('pods')).items

  const second = await t.deploy(webApp({ version: '2', drainSeconds: 0 }), {
    checks,
    rollback: 'never',
  })

  expect(JSON.parse(first.outputs.checks)).toMatchObject([{ result: 'Skipped' }])
  expect(second.outputs['failure-message']).toContain(`got 0 for {pods="${metadata.name}"}`)
})

scenario('no data and NaN neither pass nor fail, unless `no-data` says so', async (t) => {
  await useTraffic(t)
  const deploy = (version: string, rest?: object) => {
    const checks = JSON.stringify([query('misspelt_total', rest), query('vector(0) / 0', rest)])
    return t.deploy(configMap({ version }), { checks, 'progress-deadline': '3s' })
  }

  const allowed = await deploy('1', { 'no-data': 'pass' })
  const run = await deploy('2')

  expect(allowed.outputs.phase).toBe('Completed')
  expect(run.outputs).toMatchObject({
    phase: 'TimedOut',
    'failure-reason': 'CheckInconclusive',
    rollback: 'None',
  })
  expect(JSON.parse(run.outputs.checks)).toMatchObject([
    { passed: 0, failed: 0 },
    { passed: 0, failed: 0 },
  ])
})

scenario('a query about $pods does not pass while there are none', async (t) => {
  await useTraffic(t)
  const checks = JSON.stringify([query('up{pod=~"$pods"}', { 'no-data': 'pass' })])

  const run = await t.deploy(configMap({}), { checks, 'progress-deadline': '1s' })

  expect(run.outputs['failure-reason']).toBe('CheckInconclusive')
})

scenario('what Prometheus rejects is refused before any write', async (t) => {
  await useTraffic(t)
  const checks = [
    query('sum(up'),
    query('up[1m]'),
    query('up', { prometheus: `${PROMETHEUS_URL}/wrong` }),
    query('up', { prometheus: PROMETHEUS_URL.replace('9090', '9091') }),
    query(`up{pod=~"${'a|'.repeat(3000)}"}`),
    query('up', { name: 'down', prometheus: `http://prometheus.${t.namespace}.svc` }),
  ]

  const run = await t.deploy(configMap({}), {
    checks: checks.map((check) => `- ${JSON.stringify(check)}\n`).join(''),
  })

  expect(run.outputs).toMatchObject({ 'failure-reason': 'InvalidInput', changed: 'false' })
  expect(errorsOf(run).map(({ message }) => message)).toEqual([
    expect.stringMatching(/^checks, line 1: Prometheus rejects the query: .*parse error/),
    'checks, line 2: the query does not return numbers, but a matrix',
    'checks, line 3: Prometheus answered with status 404',
    'checks, line 4: Service prometheus has no TCP port 9091',
  ])
  expect(warningsOf(run)).toEqual(['checks, line 6: "down" cannot be sampled at the moment'])
})
