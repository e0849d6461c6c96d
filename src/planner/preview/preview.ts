// Reports what a plan would change, for `mode: plan`.
import { isDeepStrictEqual } from 'node:util'
import { appliedBodyOf } from '../../apply/applied-body.js'
import { toObjectRef } from '../../cluster/api.js'
import type { Reporter } from '../../events/reporter.js'
import { dig } from '../../model/json.js'
import { isRollingWorkload } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import { formatList } from '../../model/text.js'
import { ourFields } from '../../ownership/field-managers.js'
import { hookBatches, hooksOf } from '../../plan/hooks.js'
import { imageChangesOf } from '../../plan/images.js'
import {
  type Change,
  displayName,
  type ExistingObject,
  locationOf,
  type Plan,
  type ResolvedObject,
} from '../../plan/plan.js'
import { diffOf } from './diff.js'

export function previewPlan(reporter: Reporter, plan: Plan): void {
  const changes = Object.values(plan.changes)
  const inOrder = [
    ...hookBatches(hooksOf(plan, 'pre')).flat(),
    ...changes,
    ...hookBatches(hooksOf(plan, 'post')).flat(),
  ]
  for (const change of inOrder) previewChange(reporter, change, plan)
  const deferred = inOrder.filter(({ prerequisites }) => prerequisites)
  if (deferred.length > 0) {
    reporter.notice(
      `Not validated by the server, because they need other objects of this deploy: ${formatNames(deferred)}`,
    )
  }
}

export function previewPruning(reporter: Reporter, objects: readonly ExistingObject[]): void {
  for (const { ref, live } of objects) {
    const note = { object: toObjectRef(ref), message: 'would be pruned' }
    reporter.emit({
      type: 'planned',
      note,
      action: 'Pruned',
      diff: diffOf(appliedFieldsOf(live), undefined, reporter.redactor),
    })
  }
}

function previewChange(reporter: Reporter, change: Change, plan: Plan): void {
  const { action, prerequisites = [], warnings } = change
  const prerequisiteNames = formatNames(
    prerequisites.flatMap(
      (id) => plan.changes[id] ?? plan.hooks.find((hook) => hook.id === id) ?? [],
    ),
  )
  const role = change.hookEvent ? `, as a ${change.hookEvent} hook` : ''
  const note = {
    ...locationOf(change),
    message: (action === 'Unchanged' ? 'unchanged' : `would be ${action.toLowerCase()}`) + role,
    detail: prerequisiteNames
      ? `The server can validate it only after ${prerequisiteNames} is applied.`
      : undefined,
  }
  const [before, after] = beforeAndAfter(change)
  const diff = action === 'Unchanged' ? undefined : diffOf(before, after, reporter.redactor)
  const images = imageChangesOf(before, after)
  reporter.emit({ type: 'planned', note, action, diff, rolls: wouldReplacePods(change), images })
  for (const warning of warnings) reporter.warning(warning)
}

/** Without a preview, the live object is reduced to our fields, or all its defaults would show as removed. */
export function beforeAndAfter({
  before,
  preview,
  desired,
}: Change): [KubeObject | undefined, KubeObject] {
  if (!before) return [undefined, desired]
  return preview ? [before, preview] : [appliedFieldsOf(before), desired]
}

/** Returns only the fields that kube-rollout applied, or the whole object if it never applied it. */
function appliedFieldsOf(live: KubeObject): KubeObject {
  if (Object.keys(ourFields(live)).length === 0) return live
  const body = appliedBodyOf(live)
  return { ...body, metadata: { ...body.metadata, namespace: live.metadata.namespace } }
}

export function wouldReplacePods(change: Change): boolean {
  if (!change.before || !isRollingWorkload(change.desired)) return false
  if (change.action === 'Recreated') return true
  const [oldSpec, newSpec] = beforeAndAfter(change).map((object) => dig(object, 'spec'))
  const keepsPods =
    dig(newSpec, 'paused') === true || dig(newSpec, 'updateStrategy', 'type') === 'OnDelete'
  return !keepsPods && !isDeepStrictEqual(dig(oldSpec, 'template'), dig(newSpec, 'template'))
}

function formatNames(objects: readonly ResolvedObject[]): string {
  return formatList(objects.map(displayName))
}
