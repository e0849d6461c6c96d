// After a run that did not complete, reads what is running, so that the report can say what is true now.
import { isDeepStrictEqual } from 'node:util'
import { toObjectRef } from '../cluster/api.js'
import { createBatchReader } from '../cluster/batch-reader.js'
import { toProblems } from '../cluster/problems.js'
import { hasSucceeded, type RunResult } from '../events/result.js'
import { countPods } from '../health/core/pod-counts.js'
import { dig, digList, digString } from '../model/json.js'
import { isRollingWorkload } from '../model/kinds.js'
import type { LiveWorkload } from '../model/live-state.js'
import { type LiveObject, objectIdOf } from '../model/object.js'
import { type FailureReason, isTimeout } from '../model/problem.js'
import type { ObjectSnapshot } from '../plan/plan.js'
import { defaultRollbackTarget } from '../release/history.js'
import type { Release } from '../release/release.js'
import { kubectlTarget } from '../rollback/summary.js'
import { type RunContext, withDeadline } from './context.js'

const READ_TIMEOUT_MS = 3000

/** After these, another request would only delay the result. */
const REASONS_WITHOUT_READ: FailureReason[] = ['ClusterUnreachable', 'Unauthorized', 'Cancelled']

interface ReadWorkload {
  snapshot: ObjectSnapshot
  live: LiveObject
  workload: LiveWorkload
}

/** Pass `release` if going back to one of its revisions would undo what this run reports on. */
export async function reportLiveState(
  context: RunContext,
  snapshots: readonly ObjectSnapshot[],
  release?: Release,
): Promise<void> {
  const { reporter, result } = context
  const isPointless = result.errors.some(({ problem }) =>
    REASONS_WITHOUT_READ.includes(problem.reason),
  )
  if (hasSucceeded(result) || isPointless) return

  const rolling = snapshots.filter(({ manifest }) => isRollingWorkload(manifest.object))
  const read = await readWorkloads(context, rolling).catch((error: unknown) => {
    reporter.debug(`could not read what is live: ${toProblems(error)[0]?.message ?? ''}`)
    return []
  })
  const notable = read.filter((each) => each.workload.isDown || !isUnaffected(result, each))
  if (notable.length === 0) return
  const down = notable.find(({ workload }) => workload.isDown)
  const next = down && describeRollback(context, down, release)
  reporter.emit({ type: 'live', state: { workloads: notable.map((each) => each.workload), next } })
}

function readWorkloads(
  context: RunContext,
  snapshots: readonly ObjectSnapshot[],
): Promise<ReadWorkload[]> {
  return withDeadline(context, context.clock.now() + READ_TIMEOUT_MS, async ({ api }) => {
    const refs = snapshots.map(({ ref }) => ref)
    const objects = await Promise.all(refs.map(createBatchReader(api, refs)))
    return snapshots.flatMap((snapshot, index) => {
      const live = objects[index]
      if (!live) return []
      return { snapshot, live, workload: toLiveWorkload(snapshot, live, context.result) }
    })
  })
}

function toLiveWorkload(
  { id, ref, before }: ObjectSnapshot,
  live: LiveObject,
  { candidate, steps }: RunResult,
): LiveWorkload {
  const containers = digList(live, 'spec', 'template', 'spec', 'containers')
  const images = [...new Set(containers.flatMap((each) => digString(each, 'image') ?? []))]
  const pods = countPods(live)
  // A candidate is left running if promotion leaves its Deployment without pods.
  const hasServingCandidate =
    candidate?.state === 'Running' &&
    steps.some(({ shares }) => shares.some(({ object }) => objectIdOf(object) === id))
  const isDown =
    before !== undefined && pods.desired > 0 && pods.available === 0 && !hasServingCandidate
  return { ...toObjectRef(ref), images, pods, isDown }
}

function isUnaffected({ objects }: RunResult, { snapshot }: ReadWorkload): boolean {
  const { action, state } = objects.get(snapshot.id) ?? {}
  return state === 'Ready' && (action === 'Unchanged' || action === 'None')
}

function describeRollback(
  { result, settings }: RunContext,
  { snapshot, live }: ReadWorkload,
  release?: Release,
): string | undefined {
  // A rollback that failed has listed its own commands.
  if (result.rollback?.result === 'Failed') return undefined
  if (settings.mode === 'rollback') return 'to go back to another revision, set `revision`.'
  const [before, now] = [snapshot.before, live].map((object) => dig(object, 'spec', 'template'))
  const isSameObject = snapshot.before?.metadata.uid === live.metadata.uid
  const withoutRevision =
    isSameObject && !isDeepStrictEqual(before, now)
      ? `run \`kubectl rollout undo ${kubectlTarget(snapshot)}\``
      : 'deploy the last good commit again'
  const hasRevision = release && defaultRollbackTarget(release.store.record)
  const advice = `to roll back, ${hasRevision ? 'use `mode: rollback`' : withoutRevision}.`
  const wouldHaveRolledBack =
    settings.mode !== 'watch' &&
    settings.rollback === 'on-failure' &&
    result.errors.every(({ problem }) => isTimeout(problem.reason))
  return wouldHaveRolledBack
    ? `${advice} To have a timeout rolled back by itself, set \`rollback: on-failure-or-timeout\`.`
    : advice
}
