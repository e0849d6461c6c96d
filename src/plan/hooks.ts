// The order of hooks, and how they relate to the release's members. See docs/charts.md.
import { findConfigReferences } from '../health/core/config-references.js'
import { findPodSpecPaths } from '../model/containers.js'
import { groupBy } from '../model/group-by.js'
import { isAwaitedHookKind } from '../model/hook.js'
import { dig } from '../model/json.js'
import { CRD } from '../model/kinds.js'
import { idOfObject, type KubeObject, type ObjectId } from '../model/object.js'
import { dependenciesOf } from './dependencies.js'
import { batchesByKind, precedesStages } from './order.js'
import {
  type Change,
  changedObjectsOf,
  displayName,
  idsOf,
  isHook,
  isKind,
  type Plan,
  type ResolvedObject,
} from './plan.js'

/** The plan's hooks that run before its members are applied, or after they are ready. */
export function hooksOf({ hooks }: Plan, when: 'pre' | 'post'): Change[] {
  return hooks.filter(({ hookEvent }) => hookEvent?.startsWith(when))
}

export function changedObjectsAndHooksOf(plan: Plan): Change[] {
  return [...changedObjectsOf(plan), ...plan.hooks.filter(({ action }) => action !== 'Unchanged')]
}

/** The hooks that are not members too. */
export function hooksOnlyAmong(objects: readonly ResolvedObject[]): ResolvedObject[] {
  const memberIds = new Set(idsOf(objects.filter((object) => !isHook(object))))
  return objects.filter(({ id }) => !memberIds.has(id))
}

/** For a run that continues a deploy whose pre-install or pre-upgrade hooks have already run. */
export function withoutPreHooks(plan: Plan): Plan {
  return { ...plan, hooks: hooksOf(plan, 'post') }
}

/**
 * Like Helm, orders the hooks of one event by weight, and runs those of one weight one at a time, by
 * name. Config and permissions come first within their weight, because the others may need them.
 */
export function hookBatches<T extends ResolvedObject>(hooks: readonly T[]): T[][] {
  const byWeight = groupBy(hooks, ({ manifest }) => [manifest.directives.hook?.weight ?? 0])
  return [...byWeight]
    .sort(([a], [b]) => a - b)
    .flatMap(([, sameWeight]) => [
      ...batchesByKind(sameWeight.filter(precedesStages)),
      ...sameWeight
        .filter((hook) => !precedesStages(hook))
        .sort(compareNames)
        .map((hook) => [hook]),
    ])
}

/** The members, and the objects that their pods need. Such an object stays, even if it is a hook. */
export function idsInUseBy(members: readonly KubeObject[]): Set<ObjectId> {
  return new Set(members.flatMap((each) => [idOfObject(each), ...dependencyIdsOf(each)]))
}

/**
 * Returns the members to apply before the pre-hooks: new Namespaces and CRDs, and what a hook could
 * not start without. As under Helm, the other members stay as they are until the hooks have succeeded.
 */
export function membersNeededByPreHooks(plan: Plan): Change[] {
  const hooks = hooksOf(plan, 'pre')
  if (hooks.length === 0) return []
  const hookIds = new Set(idsOf(hooks))
  const supporting = Object.values(plan.changes).filter(
    (change) => precedesStages(change) && !hookIds.has(change.id),
  )
  const dependencies = new Set(hooks.flatMap(({ desired }) => dependencyIdsOf(desired)))
  const prerequisites = new Set(hooks.flatMap((hook) => hook.prerequisites ?? []))
  // Nothing says which permissions a hook needs, so if it lacks one new object, it gets them all.
  const needsNewObjects = supporting.some(({ id, before }) => !before && dependencies.has(id))
  return supporting.filter(
    (change) =>
      prerequisites.has(change.id) ||
      (change.before
        ? dependencies.has(change.id) && hooks.some((hook) => readsNewKey(hook, change))
        : needsNewObjects || isKind(change, 'Namespace', CRD)),
  )
}

/** Returns the members to apply once the pre-hooks have run. */
export function membersAfterPreHooks(plan: Plan): Change[] {
  const applied = new Set(idsOf(membersNeededByPreHooks(plan)))
  // A Job may have changed a member since its dry run, for example to scale it down. Only a write notices.
  const mayBeOutdated = hooksOf(plan, 'pre').some(({ desired }) => isAwaitedHookKind(desired))
  const postHooks = hooksOf(plan, 'post').filter(({ desired }) => isAwaitedHookKind(desired))
  const event = postHooks[0]?.hookEvent
  const waitingHooks = event && { event, names: postHooks.map(displayName) }
  return Object.values(plan.changes)
    .filter(({ id }) => !applied.has(id))
    .map((change) => ({ ...change, needsWrite: change.needsWrite || mayBeOutdated, waitingHooks }))
}

function readsNewKey({ desired }: Change, { ref, before }: Change): boolean {
  return findPodSpecPaths(desired)
    .flatMap((path) => findConfigReferences(dig(desired, ...path)))
    .filter(({ kind, name }) => kind === ref.resource.kind && name === ref.name)
    .some(({ key }) => key !== undefined && dig(before, 'data', key) === undefined)
}

function dependencyIdsOf(object: KubeObject): ObjectId[] {
  return dependenciesOf(object, object.metadata.namespace ?? '')
}

/** Helm compares bytes, whatever the locale. */
function compareNames({ ref: a }: ResolvedObject, { ref: b }: ResolvedObject): number {
  return Number(a.name > b.name) - Number(a.name < b.name)
}
