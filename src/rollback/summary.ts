// The message that ends a rollback.
import { isDeepStrictEqual } from 'node:util'
import type { FailedDelete, Journal } from '../apply/journal.js'
import { replicasOf } from '../apply/replicas.js'
import { dig } from '../model/json.js'
import { isCustomResource, isRollingWorkload, isWorkload } from '../model/kinds.js'
import { type Change, displayName, type ResolvedObject } from '../plan/plan.js'
import { messageWithDetail, type Problem } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import type { Settings } from '../settings/settings.js'
import type { RolloutStatus } from '../watch/core/rollout-status.js'

/** With `mayBeBlocked`, an object such as a new NetworkPolicy is left, so ready pods may not be serving. */
export function rollbackSuccessMessage(
  recovery: readonly RolloutStatus[],
  { revision, mayBeBlocked }: { revision?: number; mayBeBlocked: boolean },
): string {
  const version = revision === undefined ? 'The previous version' : `Revision ${revision}`
  const workloads = recovery.filter(({ live }) => isWorkload(live) || isCustomResource(live))
  const [first] = workloads
  if (!first) return `${version} is back.`
  const ready = workloads.filter(({ state }) => state === 'Ready').length
  if (workloads.length > 1) {
    return `${version} is back, ${ready} of ${pluralize(workloads.length, 'workload')} ready.`
  }
  const wantedPods = replicasOf(first.live) ?? dig(first.live, 'status', 'desiredNumberScheduled')
  const isServing = ready > 0 && wantedPods !== 0 && !mayBeBlocked
  return `${version} is ${isServing ? 'serving' : 'back'}, ${first.message}.`
}

/** Lists the state of each object, unhealthy ones first, with the commands that would fix it. */
export function rollbackFailure(
  changes: readonly Change[],
  {
    restores,
    failedRestores,
    failedDeletes,
  }: Pick<Journal, 'restores' | 'failedRestores' | 'failedDeletes'>,
  recovery: readonly RolloutStatus[],
  { release }: Pick<Settings, 'release'>,
): Problem {
  const unhealthy = recovery.filter(({ problem }) => problem)
  const lines = changes.map((change) => {
    const status = recovery.find(({ applied }) => applied.id === change.id)
    if (status) return { isHealthy: !status.problem, text: describeRestored(status) }
    if (restores.some((restore) => restore.change.id === change.id)) {
      return { isHealthy: true, text: `${displayName(change)} is restored` }
    }
    const failure = failedRestores.find((failed) => failed.change.id === change.id)
    return { isHealthy: false, text: describeNotRestored(change, failure?.problem) }
  })
  const unchanged = unhealthy.filter(({ applied }) => !changes.some(({ id }) => id === applied.id))
  for (const text of [
    ...failedDeletes.map(describeNotDeleted),
    ...unchanged.map(describeUnchanged),
  ]) {
    lines.push({ isHealthy: false, text })
  }
  return {
    reason:
      (failedRestores[0] ?? failedDeletes[0] ?? unhealthy[0])?.problem?.reason ?? 'InternalError',
    message: 'The rollback failed.',
    detail: lines
      .sort((a, b) => Number(a.isHealthy) - Number(b.isHealthy))
      .map(({ text }) => text)
      .join('\n'),
    next: `use those commands, or ${release ? 'run `mode: rollback`' : 'deploy the last good commit again'}.`,
  }
}

function describeNotDeleted({ object, problem }: FailedDelete): string {
  return `${displayName(object)} is not deleted, and may block the previous version (${messageWithDetail(problem)})\n  kubectl delete ${kubectlTarget(object)}`
}

function describeNotRestored(change: Change, cause?: Problem): string {
  const text = `${displayName(change)} is not restored${cause ? ` (${messageWithDetail(cause)})` : ''}`
  if (cause?.reason === 'Superseded') return text
  return `${text}\n  ${createdRolloutRevision(change) ? 'kubectl rollout undo' : 'kubectl edit'} ${kubectlTarget(change)}`
}

function describeRestored({ applied, problem, message }: RolloutStatus): string {
  const name = displayName(applied)
  if (!problem) return `${name} is restored: ${message}`
  const target = kubectlTarget(applied)
  const undoCommands = isRollingWorkload(applied.manifest.object)
    ? [
        `kubectl rollout history ${target}`,
        'To go further back, pass a revision from that list to `kubectl rollout undo --to-revision`.',
      ]
    : []
  const commands = problem.next?.startsWith('kubectl ')
    ? [problem.next]
    : [`kubectl describe ${target}`, ...undoCommands]
  return [`${name} is restored, but not ready (${messageWithDetail(problem)})`, ...commands].join(
    '\n  ',
  )
}

function describeUnchanged({ applied, problem, message }: RolloutStatus): string {
  const cause = problem ? messageWithDetail(problem) : message
  return `${displayName(applied)} was not changed by this run, but is not ready (${cause})\n  kubectl describe ${kubectlTarget(applied)}`
}

/** If the write did not change the pod template, `kubectl rollout undo` would undo an earlier deploy. */
function createdRolloutRevision({ manifest, action, before, preview }: Change): boolean {
  const hasSameTemplate = isDeepStrictEqual(
    dig(before, 'spec', 'template'),
    dig(preview, 'spec', 'template'),
  )
  return isRollingWorkload(manifest.object) && action !== 'Recreated' && !hasSameTemplate
}

/** For example, `deployment/web -n shop`. */
export function kubectlTarget({ ref: { resource, namespace, name } }: ResolvedObject): string {
  return `${resource.kind.toLowerCase()}/${name}${namespace && ` -n ${namespace}`}`
}
