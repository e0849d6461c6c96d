// A Job that is waiting, for example for a missing Secret, starts whenever that is fixed. After a
// failed run, that could be a migration that runs days later, against the previous version.
import { isSuspendedByFailedRun, suspendedBodyOf } from '../apply/suspended-job.js'
import { withPreconditions } from '../apply/write.js'
import { type Api, toObjectRef } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { retryOnConflict } from '../cluster/conflict-retry.js'
import { describeError } from '../cluster/problems.js'
import { PODS } from '../cluster/resource.js'
import { hasSucceeded } from '../events/result.js'
import type { Job, Pod } from '../model/kinds.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import { isKind, locationOf, type ResolvedObject } from '../plan/plan.js'
import { hasJobEnded, mayHaveStarted } from '../rollback/job-progress.js'
import { podSelectorOf } from '../watch/pod-selectors.js'
import { createCleanUpScope } from './steps/clean-up-scope.js'
import type { ExecutorContext } from './steps/context.js'

type SuspendContext = Pick<
  ExecutorContext,
  'api' | 'clock' | 'journal' | 'reporter' | 'result' | 'signal' | 'watcher'
>

interface AppliedJob extends ResolvedObject {
  /** As last seen. Missing if the write that created it got no response. */
  live?: LiveObject
}

const MAX_ATTEMPTS = 5

/** Runs `work`, and suspends the Jobs that have not started if the run fails in any way. */
export async function withJobsSuspendedOnFailure(
  context: SuspendContext,
  work: () => Promise<void>,
): Promise<void> {
  let hasFailed = true
  try {
    await work()
    hasFailed = !hasSucceeded(context.result)
  } finally {
    if (hasFailed) await suspendUnstartedJobs(context)
  }
}

/** It works after a timeout or a cancel too. A second call skips the Jobs that the first has reported. */
export async function suspendUnstartedJobs(context: SuspendContext): Promise<void> {
  const jobs = unfinishedJobsOf(context)
  if (jobs.length === 0) return
  const scope = createCleanUpScope(context.clock, context.signal)
  const api = context.api.withSignal(scope.signal)
  await Promise.all(jobs.map((job) => suspendAndReport({ ...context, api }, job))).finally(() =>
    scope.abort(),
  )
}

function unfinishedJobsOf({ journal, result, watcher }: SuspendContext): AppliedJob[] {
  const written = journal.netWrites.map(({ change, response }) => ({ ...change, live: response }))
  // An unchanged Job with `wait: "false"` may be queued from an earlier deploy that completed.
  const watched = watcher.statuses
    .filter(({ applied }) => applied.manifest.directives.wait)
    .map(({ applied, live }) => ({ ...applied, live }))
  const byId = new Map([...written, ...watched].map((object) => [object.id, object]))
  return [...byId.values()]
    .filter((object) => isKind(object, 'Job.batch') && !result.leftInPlace.has(object.id))
    .filter(({ live }) => !live || !hasJobEnded(live))
}

async function suspendAndReport(context: SuspendContext, job: AppliedJob): Promise<void> {
  const { journal, reporter } = context
  const { name, namespace } = job.ref
  const object = toObjectRef(job.ref)
  try {
    // After a conflict, the Job may have started.
    const outcome = await retryOnConflict(() => suspendIfUnstarted(context, job), {
      maxAttempts: MAX_ATTEMPTS,
    })
    if (outcome === 'started') {
      reporter.emit({ type: 'left-in-place', object, remark: 'not stopped' })
    } else if (outcome === 'suspended') {
      journal.suspendedJobs.add(job.id)
      reporter.emit({ type: 'left-in-place', object, remark: 'suspended until the next deploy' })
      reporter.warning({
        ...locationOf(job),
        message: 'it had not started, and is suspended so that it does not run later by itself',
        next: 'deploy again to run it.',
      })
    }
  } catch (error) {
    reporter.emit({ type: 'left-in-place', object, remark: 'may still start' })
    reporter.warning({
      ...locationOf(job),
      message: 'it could not be suspended, so it may still start',
      detail: describeError(error),
      next: `kubectl delete job ${name} -n ${namespace}`,
    })
  }
}

/** Returns undefined if the Job is gone or has ended, or if someone else has suspended it. */
async function suspendIfUnstarted(
  { api, result }: SuspendContext,
  { ref, manifest, live: lastSeen }: AppliedJob,
): Promise<'suspended' | 'started' | undefined> {
  const [job, pods] = await Promise.all([
    api.get(ref) as Promise<Job | undefined>,
    listPods(api, ref.namespace, lastSeen ?? manifest.object),
  ])
  if (!job || job.metadata.deletionTimestamp || hasJobEnded(job)) return undefined
  if (lastSeen && lastSeen.metadata.uid !== job.metadata.uid) return undefined
  if (job.spec?.suspend) return isSuspendedByFailedRun(job) ? 'suspended' : undefined

  const isOwnPod = ({ metadata }: Pod): boolean =>
    metadata.ownerReferences?.some(({ uid }) => uid === job.metadata.uid) ?? false
  if (mayHaveStarted(job, pods?.filter(isOwnPod))) return 'started'
  if (result.errors.some(({ problem }) => problem.reason === 'Superseded')) {
    const message = "someone else's newer change may be waiting for it"
    throw new ProblemError({ reason: 'Superseded', message })
  }
  await api.apply(ref, withPreconditions(suspendedBodyOf(job), job), { force: true })
  return 'suspended'
}

/** Returns undefined without permission to list pods. */
async function listPods(api: Api, namespace: string, job: KubeObject): Promise<Pod[] | undefined> {
  const query = { resource: PODS, namespace, labelSelector: podSelectorOf(job) }
  return (await api.list(query).catch(ignoreCodes(403)))?.items
}
