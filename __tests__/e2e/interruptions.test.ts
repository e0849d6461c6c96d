// A slice of `npm run interruptions`: for each strategy, a write that gives the new version traffic.
import { expect, test } from '@jest/globals'
import { findDifferences } from '../../lab/interruptions/leftovers.mjs'
import { planTrial, runTrial } from '../../lab/interruptions/trial.mjs'
import { openLab } from '../../lab/lab.mjs'
import { webAppObjects } from '../../lab/traffic/web-app.mjs'
import { configMap, scenario, useTraffic, webApp } from './support/index.js'

test.concurrent.each([
  { strategy: 'canary', how: 'kill', write: 'PATCH deployments/web 1' },
  { strategy: 'canary-route', how: 'cancel', write: 'PATCH httproutes/web 1' },
  { strategy: 'blue-green', how: 'kill', write: 'PATCH services/web 2' },
])(
  'a $how of $strategy at "$write" fails no request, and the next deploy cleans up',
  async (choices) => {
    const trial = { ...planTrial(1, choices), moment: 'after', isNextRolling: true }

    const { wasInterrupted, mistakes, logs } = await runTrial(openLab(), trial)

    const logLines = mistakes.length > 0 ? logs.join('\n').split('\n') : []
    expect([...mistakes, ...logLines]).toEqual([])
    expect(wasInterrupted).toBe(true)
  },
  400_000,
)

scenario('the comparison with the manifests finds extra objects and fields', async (t) => {
  await useTraffic(t)
  await t.apply(webApp({ replicas: 0 }) + configMap({}, 'copy'), '--server-side')
  await t.kubectl('patch service/web --patch {"spec":{"selector":{"track":"green"}}}')

  expect(await findDifferences(t.lab, t.namespace, webAppObjects({ replicas: 0 }))).toEqual([
    'ConfigMap copy is left over',
    'Service web.spec.selector.track is "green" instead of undefined',
  ])
})
