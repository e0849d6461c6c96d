// Performs the steps of histories on the cluster. All histories take their first step, then their
// second, and so on, so that one kubectl or kube-rollout process can serve many of them.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { callApi, labEnvironment } from '../lab.mjs'
import { runProgram } from '../run-program.mjs'
import { collectionPath, createObject, patchObject, readObjects } from './cluster.mjs'
import { fieldsOf, isWithin, ownersIn } from './fields.mjs'
import { helm3Write, helm4Write } from './helm.mjs'
import { additionsKeptBy } from './invariant.mjs'
import { runKubeRollout } from './kube-rollout.mjs'
import { autoscalerManifest } from './manifests.mjs'

/**
 * Returns the state of each history after its last step:
 * - `live`: the object;
 * - `additions`: `{ field, value, manager }` for each field that a deploy must keep;
 * - `autoscaler`: `hpa` or `keda`, if the object has one;
 * - `log`: a line for each step.
 */
export async function replay(site, histories) {
  const states = histories.map((history) => ({ history, additions: [], log: [] }))
  const rounds = Math.max(...histories.map(({ steps }) => steps.length))
  for (let round = 0; round < rounds; round++) {
    const turns = states
      .map((state) => ({ state, step: state.history.steps[round] }))
      .filter(({ step }) => step)
    await Promise.all(
      Object.entries(TOOLS).map(async ([tool, perform]) => {
        const ownTurns = turns.filter(({ step }) => step.tool === tool)
        if (ownTurns.length === 0) return
        const refusals = await perform(site, ownTurns)
        ownTurns.forEach((turn, index) => (turn.refusal = refusals[index]))
      }),
    )
    const objects = await readObjects(site, histories)
    for (const { state, step, refusal } of turns) {
      state.log.push(describeStep(step, state.live) + (refusal ? `\n  refused: ${refusal}` : ''))
      state.live = objects.get(state.history.name)
      if (!refusal) state.additions = additionsAfter(step, state)
    }
  }
  return states
}

// Each tool takes a list of `{ state, step }`, and returns for each the reason why the step was
// refused, if it was. Real tools are refused too, so the history then goes on.
const TOOLS = {
  apply: kubectlWithFile('apply'),
  applyServerSide: kubectlWithFile('apply', '--server-side', '--force-conflicts'),
  create: kubectlWithFile('create'),
  createSaveConfig: kubectlWithFile('create', '--save-config'),
  replace: kubectlWithFile('replace'),
  undo: (site, turns) => {
    const targets = turns.map(({ state: { history } }) => `${history.kind}/${history.name}`)
    return kubectl(site, turns, ['rollout', 'undo', ...targets])
  },
  kubeRollout: async (site, turns) => {
    const files = new Map(turns.map(({ state, step }) => [state.history.name, [step.manifest]]))
    const outcomes = await runKubeRollout(site, 'deploy', files, { force: true })
    return [...files.keys()].map((name) => outcomes.get(name).errors[0])
  },
  helm3: eachTurn(async (site, state, { manifest }) => {
    await helm3Write(site, manifest, { exists: Boolean(state.live), previous: state.helmManifest })
    state.helmManifest = manifest
  }),
  helm4: eachTurn(async (site, state, { manifest }) => {
    await helm4Write(site, manifest)
    state.helmManifest = manifest
  }),
  patch: eachTurn((site, { live }, step) => patchObject(site, live, step.patch(live), step)),
  scale: eachTurn((site, { live }, { replicas }) => scale(site, live, replicas, 'kubectl')),
  autoscale: eachTurn(async (site, state, { autoscaler, replicas }) => {
    const kedaLabels = {
      'app.kubernetes.io/managed-by': 'keda-operator',
      'scaledobject.keda.sh/name': state.history.name,
    }
    const isKeda = autoscaler === 'keda'
    await createObject(site, autoscalerManifest(state.history, isKeda ? kedaLabels : undefined))
    await scale(site, state.live, replicas, isKeda ? 'keda' : 'kube-controller-manager')
    state.autoscaler = autoscaler
  }),
  removeAutoscaler: eachTurn(async (site, state) => {
    const collection = collectionPath(site, { kind: 'HorizontalPodAutoscaler' })
    await callApi(site.lab, 'DELETE', `${collection}/${state.history.name}`)
    state.autoscaler = undefined
  }),
}

function eachTurn(perform) {
  const refusalOf = (error) => {
    if (!/^(POST|PATCH) /.test(error.message)) throw error
    return error.message
  }
  return (site, turns) =>
    Promise.all(
      turns.map(({ state, step }) => perform(site, state, step).then(() => undefined, refusalOf)),
    )
}

function scale(site, live, replicas, manager) {
  return patchObject(site, live, { spec: { replicas } }, { manager, subresource: '/scale' })
}

function kubectlWithFile(...args) {
  return (site, turns) => {
    const file = join(site.folder, `${args.join('')}.json`)
    writeFileSync(file, turns.map(({ step }) => JSON.stringify(step.manifest)).join('\n'))
    return kubectl(site, turns, [...args, '--validate=false', '--filename', file])
  }
}

/** kubectl goes on after an object that fails, and prints the names of those that succeed. */
async function kubectl({ lab, namespace }, turns, args) {
  const env = { ...process.env, ...labEnvironment(lab) }
  const allArgs = [...args, '--namespace', namespace, '--output', 'name']
  const { stdout, stderr = '' } = await runProgram('kubectl', allArgs, { env }).then(
    (stdout) => ({ stdout }),
    (error) => error,
  )
  return turns.map(({ state: { history, live } }) => {
    if (stdout.includes(`/${history.name}\n`)) return undefined
    if (!live) throw new Error(`kubectl could not create ${history.name}: ${stderr}`)
    const reason = stderr.split('\n').findLast((line) => line.includes(`"${history.name}"`))
    return reason?.slice(0, 300) ?? 'kubectl failed'
  })
}

/**
 * Another tool ends an addition by removing it or by taking it over. kube-rollout may end one only
 * by setting the same field, so an addition that an earlier deploy lost is still expected.
 */
function additionsAfter(step, { additions, live }) {
  if (step.tool === 'kubeRollout') return additionsKeptBy(step.manifest, additions)
  const fields = fieldsOf(live)
  const ownersOf = ownersIn(live)
  const remaining = additions.filter(
    ({ field, value, manager }) =>
      fields.get(field) === value &&
      ownersOf(field).some((owner) => owner === manager || owner === 'kube-rollout'),
  )
  const added = [...fields]
    .filter(([field]) => step.adds && isWithin(field, step.adds))
    .filter(([field]) => ownersOf(field).includes(step.manager))
    .map(([field, value]) => ({ field, value, manager: step.manager }))
  return [...remaining, ...added]
}

function describeStep({ tool, manifest, patch, manager, autoscaler, replicas }, live) {
  const content = manifest ?? patch?.(live) ?? replicas
  return [tool, manager, autoscaler, JSON.stringify(content)].filter(Boolean).join(' ')
}
