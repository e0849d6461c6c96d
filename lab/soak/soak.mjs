// The soak test deploys healthy and broken versions of an app while injecting faults, and checks
// the result of each deploy against the state of the cluster.
import { randomBytes } from 'node:crypto'
import { callApi } from '../lab.mjs'
import { createNamespace, deleteNamespace } from '../namespace.mjs'
import { OIDC_USER_PREFIX } from '../oidc.mjs'
import { readAppState, VARIANTS } from './app.mjs'
import { deployWithFaults } from './deploy.mjs'
import { createFaultPlan } from './fault-plan.mjs'
import { findMistakes } from './invariants.mjs'
import { seededRandom } from '../seeded-random.mjs'

const BROKEN_VARIANTS = Object.keys(VARIANTS).filter((name) => VARIANTS[name].expectedReason)

/**
 * Runs `deploys` deploys and returns a result for each. They are split between `lanes` concurrent
 * lanes. A lane is a sequence of deploys of one app, in a namespace of its own.
 */
export async function runSoak(lab, options) {
  const lanes = Array.from({ length: options.lanes }, (_, lane) => runLane(lab, lane, options))
  return (await Promise.all(lanes)).flat()
}

async function runLane(lab, lane, { seed, deploys, lanes, quick, onResult }) {
  const namespace = `soak-${randomBytes(4).toString('hex')}`
  await createNamespace(lab, namespace)
  await grantSoakUserAccess(lab, namespace)
  const results = []
  let before = await readAppState(lab, namespace)
  for (let index = lane; index < deploys; index += lanes) {
    const { chance, pick } = seededRandom(seed, index, 'version')
    // Deploy a broken version only when there is a healthy version to roll back to.
    const variant = chance(0.4) && before.isServing ? pick(BROKEN_VARIANTS) : 'healthy'
    const version = { variant, id: `v${index}`, hasExtraConfigMap: chance(0.5) }
    const faultPlan = createFaultPlan(seed, index, { quick })
    const run = await deployWithFaults(lab, namespace, version, faultPlan)
    const after = await readAppState(lab, namespace)
    const mistakes = findMistakes({ version, run, before, after })
    const { injectedFaults } = faultPlan
    results.push({ index, variant, run, injectedFaults, mistakes, before, after })
    onResult?.(results.at(-1))
    before = after
  }
  await deleteNamespace(lab, namespace)
  return results
}

function grantSoakUserAccess(lab, namespace) {
  const apiGroup = 'rbac.authorization.k8s.io'
  return callApi(lab, 'POST', `/apis/${apiGroup}/v1/namespaces/${namespace}/rolebindings`, {
    metadata: { name: 'soak' },
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'edit' },
    subjects: [{ apiGroup, kind: 'User', name: `${OIDC_USER_PREFIX}soak` }],
  })
}
