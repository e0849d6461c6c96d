// Decides which Deployments get a candidate.
import { isDeepStrictEqual } from 'node:util'
import { replicasOf } from '../apply/replicas.js'
import { dig, digNumber } from '../model/json.js'
import type { Deployment } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'
import type { Note } from '../model/problem.js'
import { stageOf } from '../plan/order.js'
import { type Change, displayName, isKind, locationOf } from '../plan/plan.js'
import { configEntriesUsedBy } from '../planner/config/usage.js'

/** The change of a Deployment that is already in the cluster. */
export type DeploymentUpdate = Change & { before: Deployment }

export interface Selection {
  selected: DeploymentUpdate[]
  /** About the Deployments that change, but get no candidate although the user may expect one. */
  warnings: Note[]
}

export function selectDeployments(changes: readonly Change[]): Selection {
  const configs = changes.filter(changesConfig)
  const changed = changes
    .filter(isDeploymentUpdate)
    .filter(
      (update) =>
        update.manifest.directives.strategy !== 'rolling' && isScaledUpAndUnpaused(update),
    )
    .filter((update) => changesTemplate(update) || readsChangedEntries(update, configs))
  const firstStage = Math.min(...changed.filter(isServing).map(stageOf))

  const findObstacle = (update: DeploymentUpdate): string | undefined => {
    if (!isServing(update)) return 'none of its pods is available'
    // That Job runs after the first candidates' promotion, and this version may depend on it.
    const job = changes
      .filter((change) => isRunToCompletion(change) && isNewObject(change))
      .find((change) => stageOf(change) >= firstStage && stageOf(change) < stageOf(update))
    return job && `it comes after ${displayName(job)}, which runs only at promotion`
  }
  return {
    selected: changed.filter((update) => !findObstacle(update)),
    warnings: changed.flatMap((update) => {
      const obstacle = findObstacle(update)
      const message = `it gets no candidate and is updated in place, because ${obstacle ?? ''}`
      return obstacle ? { ...locationOf(update), message } : []
    }),
  }
}

/** The object as it will be stored, including the fields that others own. */
export function objectAfter({ preview, desired }: Change): KubeObject {
  return preview ?? desired
}

/** Whether the change gives an existing ConfigMap or Secret other content. */
export function changesConfig(change: Change): boolean {
  const { before, action } = change
  if (!before || action === 'Unchanged' || !isKind(change, 'ConfigMap', 'Secret')) return false
  const after = objectAfter(change)
  return ['data', 'binaryData'].some((key) => !isDeepStrictEqual(before[key], after[key]))
}

export function changesTemplate(update: DeploymentUpdate): boolean {
  const template = dig(objectAfter(update), 'spec', 'template')
  return update.action !== 'Unchanged' && !isDeepStrictEqual(update.before.spec?.template, template)
}

export function isRunToCompletion(change: Change): boolean {
  return isKind(change, 'Job.batch', 'Pod')
}

export function isNewObject({ action }: Change): boolean {
  return action === 'Created' || action === 'Recreated'
}

function isDeploymentUpdate(change: Change): change is DeploymentUpdate {
  return change.before !== undefined && isKind(change, 'Deployment.apps')
}

function isScaledUpAndUnpaused(update: DeploymentUpdate): boolean {
  const after = objectAfter(update)
  const isScaledToZero = [update.before, after].some((object) => replicasOf(object) === 0)
  return !isScaledToZero && dig(after, 'spec', 'paused') !== true
}

/** A candidate protects the stable version's users, and would only delay the fix if there are none. */
function isServing({ before }: DeploymentUpdate): boolean {
  return (digNumber(before, 'status', 'availableReplicas') ?? 0) > 0
}

function readsChangedEntries(update: DeploymentUpdate, configs: readonly Change[]): boolean {
  const workload = objectAfter(update)
  return configs.some(
    (config) =>
      config.before &&
      !isDeepStrictEqual(
        configEntriesUsedBy(workload, config.before),
        configEntriesUsedBy(workload, objectAfter(config)),
      ),
  )
}
