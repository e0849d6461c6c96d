// Reports what a plan would change, for `mode: plan`.
import { isDeepStrictEqual } from 'node:util'
import { toObjectRef } from '../cluster/api.js'
import type { Reporter } from '../events/reporter.js'
import { dig } from '../model/json.js'
import { isRollingWorkload } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'
import { hookBatches, hooksOf } from '../plan/hooks.js'
import {
  type Change,
  displayName,
  type ExistingObject,
  isKind,
  locationOf,
  type Plan,
  type ResolvedObject,
} from '../plan/plan.js'
import { formatList } from '../model/text.js'
import { extractFields } from '../ownership/field-set.js'
import { ourFields } from '../ownership/field-managers.js'
import { configUserFinder, configEntriesUsedBy } from './config-digest.js'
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
  warnOfConfigWithoutRestart(reporter, inOrder)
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
  const diff =
    action === 'Unchanged' ? undefined : diffOf(...beforeAndAfter(change), reporter.redactor)
  reporter.emit({ type: 'planned', note, action, diff, rolls: wouldReplacePods(change) })
  for (const warning of warnings) reporter.warning(warning)
}

/** Without a preview, the live object is reduced to our fields, or all its defaults would show as removed. */
function beforeAndAfter({
  before,
  preview,
  desired,
}: Change): [KubeObject | undefined, KubeObject] {
  if (!before) return [undefined, desired]
  return preview ? [before, preview] : [appliedFieldsOf(before), desired]
}

/** Returns only the fields that kube-rollout applied, or the whole object if it never applied it. */
function appliedFieldsOf(live: KubeObject): KubeObject {
  const fields = ourFields(live)
  if (Object.keys(fields).length === 0) return live
  const { metadata, ...applied } = extractFields(live, fields) as Partial<KubeObject>
  const { name, namespace } = live.metadata
  const { apiVersion, kind } = live
  return { ...applied, apiVersion, kind, metadata: { ...metadata, name, namespace } }
}

function wouldReplacePods(change: Change): boolean {
  if (!change.before || !isRollingWorkload(change.desired)) return false
  if (change.action === 'Recreated') return true
  const [oldSpec, newSpec] = beforeAndAfter(change).map((object) => dig(object, 'spec'))
  const keepsPods =
    dig(newSpec, 'paused') === true || dig(newSpec, 'updateStrategy', 'type') === 'OnDelete'
  return !keepsPods && !isDeepStrictEqual(dig(oldSpec, 'template'), dig(newSpec, 'template'))
}

/** Warns of a changed ConfigMap or Secret whose users would keep running with the old values. */
function warnOfConfigWithoutRestart(reporter: Reporter, changes: readonly Change[]): void {
  const notRestarting = changes.filter(
    (change) =>
      change.before &&
      isRollingWorkload(change.desired) &&
      !change.manifest.directives.restartOnConfig &&
      !wouldReplacePods(change),
  )
  const findUsers = configUserFinder(notRestarting)
  for (const config of changes.filter((change) => isKind(change, 'ConfigMap', 'Secret'))) {
    const [before, after] = beforeAndAfter(config)
    if (!before || config.action === 'Unchanged') continue
    const affected = findUsers(config.desired).filter(
      ({ desired }) =>
        !isDeepStrictEqual(
          configEntriesUsedBy(desired, before),
          configEntriesUsedBy(desired, after),
        ),
    )
    if (affected.length === 0) continue
    reporter.warning({
      ...locationOf(config),
      message: `it would change, but ${formatNames(affected)} would not restart`,
      next: 'unless the app reloads it by itself, annotate the workload `kube-rollout/restart-on-config: "true"`.',
    })
  }
}

function formatNames(objects: readonly ResolvedObject[]): string {
  return formatList(objects.map(displayName))
}
