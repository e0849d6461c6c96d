import { expect, test } from '@jest/globals'
import { chooseKubernetesVersion } from '../../lab/kubernetes-version.mjs'

const choose = (value?: string) => chooseKubernetesVersion({ KUBE_ROLLOUT_LAB_KUBERNETES: value })

test.each([
  [undefined, '1.34'],
  ['', '1.34'],
  ['1.29', '1.29'],
  ['1.31', '1.31'],
])('%p selects a release of Kubernetes %s', (value, version) => {
  expect(choose(value)).toEqual({ version, release: expect.stringContaining(`v${version}.`) })
})

test.each(['1.28', '1.3', 'v1.31', '1.31.4', 'latest'])('%p is refused', (value) => {
  expect(() => choose(value)).toThrow(
    `KUBE_ROLLOUT_LAB_KUBERNETES is "${value}", but must be one of 1.29, 1.30, 1.31, 1.32, 1.33, 1.34.`,
  )
})
