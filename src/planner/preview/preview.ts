// Reports what a plan would change, for `mode: plan`.
import { toObjectRef } from '../../cluster/api.js'
import type { Reporter } from '../../events/reporter.js'
import { formatList } from '../../model/text.js'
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
import { appliedFieldsOf, beforeAndAfter, wouldReplacePods } from './before-and-after.js'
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

function formatNames(objects: readonly ResolvedObject[]): string {
  return formatList(objects.map(displayName))
}
