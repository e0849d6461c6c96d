// Makes a canary remove itself if the runner dies, with nothing installed in the cluster. Its objects
// are owned by a Job that runs no pod and has a deadline, which the run keeps extending. Once the
// deadline passes, the cluster deletes the Job, and the garbage collector deletes what it owns.
import type { Api, ResourceRef } from '../../cluster/api.js'
import { ApiError, hasCode, ignoreCodes } from '../../cluster/api-error.js'
import { apiErrorToProblem } from '../../cluster/problems.js'
import { JOBS } from '../../cluster/resource.js'
import type { Reporter } from '../../events/reporter.js'
import type { Clock } from '../../model/clock.js'
import { groupBy } from '../../model/group-by.js'
import { digMap } from '../../model/json.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import { type CandidateSet, expiringObjectsOf } from '../../plan/candidate.js'

interface ExpiryContext {
  api: Api
  clock: Clock
  reporter: Reporter
}

/** One namespace's Job. An owner must be in the namespace of what it owns. */
interface Expiry {
  job: ResourceRef
  deployments: ResourceRef[]
  copies: ResourceRef[]
}

// With the time to delete and drain the pods, this stays under two minutes.
const LIFETIME_SECONDS = 90
const RENEWAL_INTERVAL_MS = 10_000

/** Starts the deadline, and extends it until `stopExpiry` is called or the signal of `api` aborts. */
export async function startExpiry(context: ExpiryContext, set: CandidateSet): Promise<void> {
  await Promise.all(expiriesOf(set).map((expiry) => start(context, expiry, set.id)))
}

/** Lets the objects that still exist stay permanently, and deletes the Jobs. */
export async function stopExpiry(api: Api, set: CandidateSet): Promise<void> {
  const expiries = await Promise.all(
    // A run that may not read Jobs has not created one.
    expiriesOf(set).map(async (expiry) =>
      (await api.get(expiry.job).catch(ignoreCodes(403))) ? [expiry] : [],
    ),
  )
  for (const { job, deployments, copies } of expiries.flat()) {
    // In this order, a run that is killed here leaves no Deployment whose config expires without it.
    await setOwner(api, copies, undefined)
    await setOwner(api, deployments, undefined)
    await api.delete(job)
  }
}

/** Deletes the Jobs, and with them whatever they still own. */
export async function deleteExpiryJobs(api: Api, set: CandidateSet): Promise<void> {
  await Promise.all(expiriesOf(set).map(({ job }) => api.delete(job).catch(ignoreCodes(403))))
}

/**
 * Extends the Job's deadline until the Job is gone, or until the signal of `api` aborts. The deadline
 * counts from `createdAt`, which is on the monotonic clock.
 */
export async function keepExtending(
  { api, clock }: { api: Pick<Api, 'patch' | 'signal'>; clock: Clock },
  job: ResourceRef,
  createdAt: number,
): Promise<void> {
  while (!api.signal.aborted) {
    try {
      await clock.sleep(RENEWAL_INTERVAL_MS, api.signal)
      const elapsedSeconds = Math.floor((clock.now() - createdAt) / 1000)
      await api.patch(job, { spec: { activeDeadlineSeconds: elapsedSeconds + LIFETIME_SECONDS } })
    } catch (error) {
      // After any other error, there is time for several more attempts.
      if (hasCode(error, 404)) return
    }
  }
}

function expiriesOf(set: CandidateSet): Expiry[] {
  const byNamespace = groupBy(expiringObjectsOf(set), ({ namespace }) => [namespace])
  return [...byNamespace].map(([namespace, refs]) => ({
    job: { resource: JOBS, namespace, name: `kube-rollout-expiry-${set.id}` },
    deployments: refs.filter(({ resource }) => resource.kind === 'Deployment'),
    copies: refs.filter(({ resource }) => resource.kind !== 'Deployment'),
  }))
}

async function start(context: ExpiryContext, expiry: Expiry, id: string): Promise<void> {
  const { api, reporter } = context
  const { job, deployments, copies } = expiry
  const candidate = deployments[0] && (await api.get(deployments[0]))
  if (!candidate) return
  try {
    // The name is unique, so a conflict means that an earlier attempt created the Job.
    const created = await api.create(job, jobBody(job, candidate, id)).catch(ignoreCodes(409))
    const owner = created ?? (await api.get(job))
    if (!owner?.metadata.creationTimestamp) return
    void keepExtending(context, job, api.client.toLocalTime(owner.metadata.creationTimestamp))
    await setOwner(api, deployments, owner)
    await setOwner(api, copies, owner)
  } catch (error) {
    const isRefusal =
      error instanceof ApiError && ['Forbidden', 'AdmissionDenied'].includes(error.reason)
    if (!isRefusal) throw error
    const { detail, next } = apiErrorToProblem(error)
    const message = 'if this run is killed, the canary serves until the next run removes it'
    reporter.warning({ message, detail, next })
  }
}

/** It has the candidate's labels and pod template, so that it passes the same admission policies. */
function jobBody({ name }: ResourceRef, candidate: LiveObject, id: string): KubeObject {
  const template = digMap(candidate, 'spec', 'template')
  return {
    apiVersion: JOBS.apiVersion,
    kind: JOBS.kind,
    metadata: {
      name,
      labels: candidate.metadata.labels,
      annotations: {
        'kubernetes.io/description': `Runs no pod. Deletes canary ${id} if kube-rollout stops extending its deadline.`,
      },
    },
    spec: {
      parallelism: 0,
      completions: 1,
      activeDeadlineSeconds: LIFETIME_SECONDS,
      ttlSecondsAfterFinished: 0,
      template: { ...template, spec: { ...digMap(template, 'spec'), restartPolicy: 'Never' } },
    },
  }
}

async function setOwner(
  api: Api,
  refs: readonly ResourceRef[],
  owner: LiveObject | undefined,
): Promise<void> {
  const { name, uid } = owner?.metadata ?? {}
  const { apiVersion, kind } = JOBS
  const patch = { metadata: { ownerReferences: owner ? [{ apiVersion, kind, name, uid }] : null } }
  await Promise.all(refs.map((ref) => api.patch(ref, patch).catch(ignoreCodes(404))))
}
