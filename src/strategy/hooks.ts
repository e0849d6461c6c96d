import { type HookEvent, isAwaitedHookKind } from '../model/hook.js'
import { CRD } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'
import { hookBatches, hooksOf, idsInUseBy, membersNeededByPreHooks } from '../plan/hooks.js'
import { type Change, idsOf, isKind, type Plan } from '../plan/plan.js'
import { finalWaitStep, stagedApplySteps } from './stages.js'
import type { Step } from './step.js'

/** A deploy's log starts with its pre-hooks, if it has any. */
export function firstSection(plan: Plan): Step {
  return sectionFor(hooksOf(plan, 'pre')[0]?.hookEvent)
}

export function sectionFor(event?: HookEvent): Step {
  return { type: 'section', title: event ? `Running ${event} hooks` : 'Applying' }
}

/** Runs the pre-hooks, after the members that they need. `applied` are those that earlier steps apply. */
export function preHookSteps(plan: Plan, applied: readonly Change[] = []): Step[] {
  const hooks = hooksOf(plan, 'pre')
  if (hooks.length === 0) return []
  const needed = membersNeededByPreHooks(plan).filter(({ id }) => !idsOf(applied).includes(id))
  return [
    ...stagedApplySteps(needed),
    ...waitSteps(needed.filter((change) => isKind(change, CRD))),
    ...hookSteps(hooks, membersOf(plan)),
    sectionFor(),
  ]
}

/** Runs the post-hooks. It belongs after a step that waits for the members. */
export function postHookSteps(plan: Plan): Step[] {
  const hooks = hooksOf(plan, 'post')
  if (hooks.length === 0) return []
  const everything = [...Object.values(plan.changes), ...plan.hooks]
  return [
    sectionFor(hooks[0]?.hookEvent),
    ...hookSteps(hooks, membersOf(plan)),
    finalWaitStep(everything),
  ]
}

/** Runs the hooks of one event, and then applies their delete policies, even after a failure. */
export function hookSteps(hooks: readonly Change[], members: readonly KubeObject[]): Step[] {
  const event = hooks[0]?.hookEvent
  if (!event) return []
  const batches = hookBatches(hooks)
  const inUse = idsInUseBy(members)
  // Like Helm, it deletes them in reverse order.
  const ids = idsOf(batches.flat().reverse()).filter((id) => !inUse.has(id))
  return [
    ...batches.flatMap((changes): Step[] => [
      { type: 'apply', changes },
      ...waitSteps(changes.filter((hook) => isAwaitedHookKind(hook.desired) || isKind(hook, CRD))),
    ]),
    { type: 'delete-hooks', event, ids, always: true },
  ]
}

function membersOf({ changes }: Plan): KubeObject[] {
  return Object.values(changes).map(({ desired }) => desired)
}

function waitSteps(changes: readonly Change[]): Step[] {
  return changes.length > 0 ? [{ type: 'wait', ids: idsOf(changes) }] : []
}
