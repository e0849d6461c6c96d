// `mode: delete`. The record is deleted last, so a run that fails or is killed can be repeated.
import { waitUntilGone } from '../apply/delete.js'
import { Journal } from '../apply/journal.js'
import { explainRejection } from '../apply/rejection.js'
import { type ResourceRef, toObjectRef } from '../cluster/api.js'
import { hasCode, ignoreCodes } from '../cluster/api-error.js'
import { PODS } from '../cluster/resource.js'
import { hasSucceeded } from '../events/result.js'
import { execute } from '../executor/executor.js'
import { CANDIDATE_LABEL } from '../model/candidate.js'
import { formatDuration } from '../model/duration.js'
import type { Manifest } from '../model/manifest.js'
import { isTimeout, messageWithDetail, ProblemError } from '../model/problem.js'
import { type ExistingObject, locationOf } from '../plan/plan.js'
import {
  type DeletePlan,
  planMemberDeletion,
  planNamespaceDeletion,
} from '../release/delete-plan.js'
import { Release } from '../release/release.js'
import { deleteStrategy } from '../strategy/delete.js'
import { withWatcher } from '../watch/with-watcher.js'
import { removeRecordedCandidates } from './candidates/earlier.js'
import type { RunContext } from './context.js'
import { runStoredHooks } from './hooks/stored.js'
import { withReleaseLock } from './release-lock.js'
import { assertNotLeftToHelm } from './take-over.js'

/** The record's `unsettledBy` once the pre-delete hooks have run. A deploy replaces it. */
const BEING_DELETED = 'delete'
const POD_POLL_MS = 500

export async function runDeleteMode(context: RunContext, manifests: Manifest[]): Promise<void> {
  let namespaces: ExistingObject[] = []
  await withReleaseLock(async (locked) => {
    namespaces = await deleteRelease(locked)
  })(context, manifests)
  // This waits without the lock, because the lock may be in one of these namespaces.
  await Promise.all(namespaces.map((namespace) => waitForNamespace(context, namespace)))
}

/** Returns the namespaces whose deletion has started. */
async function deleteRelease(context: RunContext): Promise<ExistingObject[]> {
  const { api, namespace, reporter, result, settings } = context
  const release = await Release.read(context)
  if (!release?.store.exists) {
    reporter.notice(
      `Nothing to delete: namespace ${namespace} has no release ${settings.release ?? ''}.`,
    )
    return []
  }

  await assertNotLeftToHelm(context, release)

  // An earlier attempt may have deleted what these hooks need.
  if (release.initialRecord.unsettledBy !== BEING_DELETED) {
    await runStoredHooks(context, release, 'pre-delete')
    if (!hasSucceeded(result)) return []
  }
  const { candidates } = release.initialRecord
  if (candidates) {
    await removeRecordedCandidates(context, release.store, candidates)
    await Promise.all(candidates.set.candidates.map(({ ref }) => waitForPodsOf(context, ref)))
  }
  await deleteMembers(context, release)
  if (!hasSucceeded(result)) return []
  await runStoredHooks(context, release, 'post-delete')
  if (!hasSucceeded(result)) return []

  const plan = await planNamespaceDeletion(context, release)
  reportKept(context, plan)
  await assertNoOverlap(context, release)
  const started = await Promise.all(plan.toDelete.map((each) => deleteNamespace(context, each)))
  await release.store.delete(api)
  const note = { message: `Deleted the record of release ${release.id}` }
  reporter.emit({ type: 'release-deleted', note })
  return started.flat()
}

/** A candidate's pods outlive it by a moment, and would keep the config that they use from being deleted. */
async function waitForPodsOf(
  { api, clock, reporter, settings }: RunContext,
  candidate: ResourceRef,
): Promise<void> {
  const object = toObjectRef(candidate)
  reporter.info({ object, message: 'waiting for its pods to stop' })
  const labelSelector = `${CANDIDATE_LABEL}=${candidate.name}`
  const query = { resource: PODS, namespace: candidate.namespace, labelSelector }
  const deadline = clock.now() + settings.progressDeadline
  while ((await api.list(query)).items.length > 0) {
    if (clock.now() >= deadline) {
      throw new ProblemError({
        object,
        reason: 'ProgressDeadlineExceeded',
        message: `its pods still exist after ${formatDuration(settings.progressDeadline)}`,
        next: 'check their finalizers and their nodes, then delete the release again.',
      })
    }
    await clock.sleep(POD_POLL_MS, api.signal)
  }
}

async function deleteMembers(context: RunContext, release: Release): Promise<void> {
  const { api, reporter } = context
  reporter.section('Deleting')
  const plan = await planMemberDeletion(context, release)
  reportKept(context, plan)
  for (const object of plan.toDelete) reporter.emit({ type: 'resolved', ...locationOf(object) })

  await assertNoOverlap(context, release)
  await release.store.update(api, (record) => ({ ...record, unsettledBy: BEING_DELETED }))
  reporter.emit({ type: 'revision', revision: undefined })

  const journal = new Journal()
  await withWatcher(context, [], (watcher) =>
    execute({ ...context, watcher, journal }, deleteStrategy(plan.toDelete)),
  )
  for (const { problem } of journal.failedDeletes) {
    const next = problem.next ?? 'check its finalizers and its pods, then delete the release again.'
    reporter.error(
      { ...problem, next },
      { state: isTimeout(problem.reason) ? 'TimedOut' : 'Failed' },
    )
  }
}

function reportKept({ reporter }: RunContext, { toKeep }: DeletePlan): void {
  for (const { object, reason } of toKeep) {
    const note = { object: toObjectRef(object.ref), message: `not deleted: ${reason}` }
    reporter.emit({ type: 'state', note, state: 'Skipped', quiet: true })
    reporter.notice(note)
  }
}

async function assertNoOverlap({ api }: RunContext, release: Release): Promise<void> {
  if (!(await release.hasOverlappingRun(api))) return
  throw new ProblemError({
    reason: 'Superseded',
    message:
      'another run has written to this release without holding its lock, so the delete has stopped',
    next: 'delete the release again once that run has ended.',
  })
}

/** Without permission, the empty namespace stays: creating one needs no permission to delete it. */
async function deleteNamespace(
  { api, namespace, reporter }: RunContext,
  object: ExistingObject,
): Promise<ExistingObject[]> {
  try {
    await api.delete(object.ref, object.live.metadata.uid)
  } catch (error) {
    if (!hasCode(error, 403)) throw error
    const cause = explainRejection(error, object, namespace)
    const note = {
      ...locationOf(object),
      message: 'not deleted',
      detail: messageWithDetail(cause),
      next: cause.next,
    }
    reporter.emit({ type: 'warning', note, state: 'Skipped' })
    return []
  }
  return [object]
}

async function waitForNamespace(context: RunContext, object: ExistingObject): Promise<void> {
  const { reporter, settings } = context
  const { ref, live } = object
  const location = locationOf(object)
  reporter.info({ ...location, message: 'waiting for its deletion to finish' })
  // The permission to read it may have come from a RoleBinding inside it.
  const isGone = await waitUntilGone(
    context,
    ref,
    live.metadata.uid,
    settings.progressDeadline,
  ).catch(ignoreCodes(403))
  if (isGone !== false) {
    reporter.emit({ type: 'pruned', ...location, action: 'Deleted' })
    return
  }
  const problem = {
    ...location,
    reason: 'ProgressDeadlineExceeded',
    message: `it is still being deleted after ${formatDuration(settings.progressDeadline)}`,
    next: `see what it is waiting for with \`kubectl describe namespace ${ref.name}\`.`,
  } as const
  reporter.error(problem, { state: 'TimedOut' })
}
