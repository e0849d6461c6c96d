import { expect } from '@jest/globals'
import {
  errorsByName,
  job,
  RUN_FOREVER,
  scenario,
  shell,
  statesOf,
  warningsOf,
} from './support/index.js'

function jobWithProxy(name: string, script: string): string {
  const proxy = `{name: istio-proxy, image: lab.test/app:1, ${shell(RUN_FOREVER)}}`
  return `${job({ name, container: shell(script) })}        - ${proxy}\n`
}

scenario('a Job whose proxy never stops gets the result of its work', async (t) => {
  const manifest =
    jobWithProxy('good', 'true') + jobWithProxy('bad', 'echo table-$((40+2)); exit 3')

  const run = await t.deploy(manifest, { 'failure-grace': '1s', rollback: 'never' })

  expect(statesOf(run)).toEqual({ good: 'Ready', bad: 'Failed' })
  expect(warningsOf(run)).toContain(
    'its work has succeeded, but it cannot complete because container istio-proxy is still running',
  )
  expect(errorsByName(run).bad).toMatchObject({
    reason: 'JobFailed',
    evidence: { exitCode: 3, logs: [{ text: 'table-42' }] },
  })
})
