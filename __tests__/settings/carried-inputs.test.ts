import { expect, test } from '@jest/globals'
import { inputsToCarry, withCarriedInputs } from '../../src/settings/carried-inputs.js'
import { parseSettings } from '../../src/settings/parse.js'

type Inputs = Record<string, string>

const parse = (inputs: Inputs) =>
  parseSettings((name) => ({ manifests: 'k8s/', release: 'shop', ...inputs })[name])

test('neither a default nor a credential is stored', () => {
  const inputs = { kubeconfig: 'hunter2', token: 'hunter2', checks: 'hunter2', settle: 'auto' }
  expect(inputsToCarry(parse(inputs))).toEqual({})
})

test.each<[Inputs, Inputs, object]>([
  [{ prune: 'true', hold: '2m' }, { prune: 'false' }, { prune: true, hold: 120_000 }],
  [{ hold: '2m' }, { hold: '0s' }, { hold: 0 }],
  [
    { rollback: 'never' },
    { rollback: 'on-failure-or-timeout' },
    { rollback: 'on-failure-or-timeout' },
  ],
  [{ 'pod-logs': 'false', timeout: '1m' }, {}, { podLogs: false, timeout: 3_600_000 }],
])('after a pause with %j, a promotion with %j uses %j', (paused, own, expected) => {
  const settings = withCarriedInputs(
    parse({ ...own, mode: 'promote' }),
    inputsToCarry(parse(paused)),
  )
  expect(settings).toMatchObject(expected)
})

test('a record cannot set any other input', () => {
  const stored = { prune: true, checks: '- run: false' }
  expect(withCarriedInputs(parse({}), stored)).toEqual(parse({ prune: 'true' }))
})
