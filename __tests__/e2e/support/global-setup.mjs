// Jest calls this only when a cluster test has been selected. Workers inherit `process.env`.
import { callApi, labEnvironment } from '../../../lab/lab.mjs'
import { findMissingPrerequisite } from '../../../lab/prerequisites.mjs'
import { useLab } from '../../../lab/start.mjs'

export default async function setUp() {
  const maySkip = !process.env.CI && !process.env.KUBE_ROLLOUT_LAB
  const missingPrerequisite = maySkip && findMissingPrerequisite()
  if (missingPrerequisite) {
    process.env.KUBE_ROLLOUT_NO_LAB = missingPrerequisite
    return
  }
  globalThis.lab = await useLab()
  Object.assign(process.env, labEnvironment(globalThis.lab))
  // A lab that was already running may have another version than the variable names.
  const { major, minor } = await callApi(globalThis.lab, 'GET', '/version')
  process.env.KUBE_ROLLOUT_LAB_KUBERNETES = `${major}.${minor}`
}
