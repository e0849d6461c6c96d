// Generates a history: one object, the steps that it goes through, and the file to deploy over it.
import { seededRandom } from '../seeded-random.mjs'
import { autoscalerManifest, randomManifest, withoutNulls, WORKLOAD_KINDS } from './manifests.mjs'
import { CONTROLLER_PATCHES, HAND_EDITS, RESTART } from './patches.mjs'

// In these lists, an entry is repeated to make it more likely.
const KINDS = [
  ...['Deployment', 'Deployment', 'Deployment', 'Deployment', 'StatefulSet'],
  ...['Service', 'Service', 'ConfigMap', 'Secret', 'Widget'],
]
const DEPLOY_TOOLS = ['apply', 'apply', 'applyServerSide', 'helm3', 'helm4', 'kubeRollout']
const FIRST_TOOLS = [...DEPLOY_TOOLS, 'create', 'createSaveConfig']
const LATER_TOOLS = [...DEPLOY_TOOLS, 'kubeRollout', 'replace']

/** The history depends only on `seed` and `index`. `group` is the API group of Widget. */
export function generateHistory(seed, index, group) {
  const random = seededRandom(seed, index, 'history')
  const { chance, pick } = random
  const object = { kind: pick(KINDS), name: `h${index}`, group, isHeadless: chance(0.25) }
  const isWorkload = WORKLOAD_KINDS.includes(object.kind)

  // The first step must succeed, and some tools are refused a `null`.
  const first = withoutNulls(randomManifest(random, object))
  // A Service can be headless only if it is created that way.
  if (object.kind === 'Service' && object.isHeadless) first.spec.clusterIP = 'None'
  const steps = [{ tool: pick(FIRST_TOOLS), manifest: first }]
  const length = pick([1, 2, 3, 3, 4, 4, 5, 5])
  while (steps.length < length) steps.push(randomStep(random, object, steps))

  const uses = (...tools) => steps.some(({ tool }) => tools.includes(tool))
  const lastManifest = steps.findLast(({ manifest }) => manifest).manifest
  const manifest = chance(0.25) ? lastManifest : randomManifest(random, object)
  const addsAutoscaler = isWorkload && !uses('autoscale') && chance(0.1)
  return {
    index,
    kind: object.kind,
    name: object.name,
    steps,
    manifest,
    autoscalerManifest: addsAutoscaler ? autoscalerManifest(object) : undefined,
    // The other Helm histories check that Helm's leftovers are named if they are not taken over.
    startsForced: uses('helm3', 'helm4') && chance(0.75),
  }
}

function randomStep(random, object, earlierSteps) {
  const { pick } = random
  const patchFrom = (rows) => {
    const specific = rows.filter(({ kinds }) => kinds?.includes(object.kind))
    const general = rows.filter(({ kinds }) => !kinds)
    return { tool: 'patch', ...pick(pick([specific, specific, general])) }
  }
  const deploy = () => ({ tool: pick(LATER_TOOLS), manifest: randomManifest(random, object) })
  const choices = [deploy, deploy, () => patchFrom(HAND_EDITS), () => patchFrom(CONTROLLER_PATCHES)]
  if (!WORKLOAD_KINDS.includes(object.kind)) return pick(choices)()

  const scalingSteps = [
    { tool: 'scale', replicas: pick([0, 3]) },
    earlierSteps.some(({ tool }) => tool === 'autoscale')
      ? { tool: 'removeAutoscaler' }
      : pick([
          { tool: 'autoscale', autoscaler: 'hpa', replicas: 3 },
          { tool: 'autoscale', autoscaler: 'keda', replicas: pick([0, 3]) },
        ]),
  ]
  choices.push(deploy, () =>
    pick([...scalingSteps, scalingSteps[1], { tool: 'patch', ...RESTART }]),
  )
  const hasEarlierRevision = earlierSteps.filter(({ manifest }) => manifest).length > 1
  if (hasEarlierRevision) choices.push(...Array(3).fill(() => ({ tool: 'undo' })))
  return pick(choices)()
}
