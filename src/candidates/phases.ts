// Decides which changes are applied before the candidates start. All others wait for promotion.
import { isCustomResource, isRollingWorkload } from '../model/kinds.js'
import type { KubeObject, ObjectId } from '../model/object.js'
import type { Note } from '../model/problem.js'
import { formatList } from '../model/text.js'
import { precedesStages, stageOf } from '../plan/order.js'
import { type Change, displayName, idsOf, isKind, locationOf } from '../plan/plan.js'
import { configNeededBy } from '../planner/config/copies.js'
import { readsConfig } from '../rollback/config-use.js'
import { restrictsOthers } from '../rollback/created.js'
import { changesConfig, type DeploymentUpdate, isRunToCompletion } from './selection.js'

/** Custom kinds that route or scale existing workloads, so that a new one affects the stable version. */
const ROUTING_OR_SCALING = /(Route|Gateway|VirtualService|DestinationRule|Autoscaler|ScaledObject)$/

/**
 * `stage` is the first stage that has a candidate. `held` are the objects that must not be written
 * while there are candidates: the stable Deployments, their Services and their routes.
 */
export function changesBeforeCandidates(
  changes: readonly Change[],
  stage: number,
  held: ReadonlySet<ObjectId>,
): Change[] {
  const configs = changes.filter(changesConfig)
  const comesFirst = (change: Change): boolean =>
    precedesStages(change) ||
    stageOf(change) < stage ||
    (stageOf(change) === stage && mayBeNewDependency(change))

  const mustWait = (change: Change, early: ReadonlySet<Change>): boolean => {
    const isLater = (other: Change): boolean => !early.has(other)
    if (changes.some((other) => change.prerequisites?.includes(other.id) && isLater(other))) {
      return true
    }
    if (configs.includes(change)) {
      const readers = changes.filter((other) => reads(other, change))
      return readers.some(isLater) || (readers.length === 0 && precedesStages(change))
    }
    // A Job can read copies instead. Anything else would outlive them.
    const keepsRunning = change.action !== 'Unchanged' && !isRunToCompletion(change)
    return keepsRunning && configs.some((config) => isLater(config) && reads(change, config))
  }

  // Postponing one change can postpone others, so this repeats until nothing moves.
  let early = changes.filter((change) => !held.has(change.id) && comesFirst(change))
  for (;;) {
    const current = new Set(early)
    early = early.filter((change) => !mustWait(change, current))
    if (early.length === current.size) return early
  }
}

/** The changed ConfigMaps and Secrets that are not among `early`, and that one of `readers` needs. */
export function configToCopy(
  changes: readonly Change[],
  early: readonly Change[],
  readers: readonly KubeObject[],
): Change[] {
  const earlyIds = new Set(idsOf(early))
  return changes
    .filter((change) => changesConfig(change) && !earlyIds.has(change.id))
    .filter((config) => readers.some((reader) => needs(reader, config)))
}

/** A pre-hook is applied first and gets no copy, so the stable version is not shielded from its change. */
export function findHookConfigInUse(
  preHooks: readonly Change[],
  updates: readonly DeploymentUpdate[],
): Note[] {
  return preHooks.filter(changesConfig).flatMap((config) => {
    const readers = updates.filter(({ before }) => needs(before, config))
    if (readers.length === 0) return []
    return {
      ...locationOf(config),
      message: `it is a hook, so it changes before the candidate starts, and the stable pods of ${formatList(readers.map(displayName))} read it too`,
      next: 'to keep its old content for them until promotion, remove its `helm.sh/hook` annotation.',
    }
  })
}

export function configKeyOf({ ref }: Change): string {
  return `${ref.resource.kind}/${ref.name}`
}

/** The new version may need a new Service, database or certificate, which the stable one ignores. */
function mayBeNewDependency(change: Change): boolean {
  const { action, desired } = change
  if (action !== 'Created') return false
  if (isCustomResource(desired)) {
    return !restrictsOthers(desired) && !ROUTING_OR_SCALING.test(desired.kind)
  }
  const isSupporting = isKind(change, 'Service', 'ConfigMap', 'Secret', 'ServiceAccount')
  return isSupporting || isRollingWorkload(desired)
}

function reads({ before, desired }: Change, config: Change): boolean {
  return [before, desired].some(
    (object) => object && (readsConfig(object, config) || needs(object, config)),
  )
}

function needs(object: KubeObject, config: Change): boolean {
  const isSameNamespace = object.metadata.namespace === config.ref.namespace
  return isSameNamespace && configNeededBy(object).includes(configKeyOf(config))
}
