// Finds the pods and unfinished Jobs that need an object which is about to be pruned. The manifests
// cannot show these: a CronJob's Job, for example, keeps the template that it was created with.
import type { Api } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { type ApiResource, JOBS, PODS, REPLICA_SETS } from '../cluster/resource.js'
import { isJobFinished, isPodFinished } from '../health/core/status.js'
import { digList, digString } from '../model/json.js'
import type { Pod } from '../model/kinds.js'
import {
  describeObject,
  groupKindOf,
  groupKindOfId,
  idOfObject,
  type KubeObject,
  type LiveObject,
  type ObjectId,
  objectIdOf,
  objectRefOf,
} from '../model/object.js'
import { idsOf, isKind, type ResolvedObject } from '../plan/plan.js'
import { dependenciesOf, DEPENDENCY_KINDS } from '../plan/dependencies.js'

/** A pod or a Job that needs objects which are about to be pruned. */
export interface RunningWork {
  /** Itself, its controller, and so on upwards. Deleting any of these ends the work. */
  lineage: ObjectId[]
  needs: ObjectId[]
  /** Why those objects are kept. */
  reason: string
}

/** What was read in one namespace. */
export interface NamespaceActivity {
  pods: Pod[]
  /** Missing without permission to list Jobs, which the documented Role does not have. */
  jobs?: KubeObject[]
  replicaSets: KubeObject[]
  /** The release's own CronJobs, whose status names their active Jobs. Read only if `jobs` is missing. */
  cronJobs: KubeObject[]
}

/** Makes no request unless a pod could need one of `toDelete`, and skips what it may not read. */
export async function readRunningWork(
  api: Api,
  toDelete: readonly ResolvedObject[],
  remaining: readonly ResolvedObject[],
): Promise<RunningWork[]> {
  const config = toDelete.filter((object) => isKind(object, ...DEPENDENCY_KINDS))
  // Pods in any namespace can use a cluster-scoped object, but only the release's own are checked.
  const scope = config.some(({ ref }) => !ref.namespace) ? [...config, ...remaining] : config
  const namespaces = new Set(scope.map(({ ref }) => ref.namespace).filter(Boolean))
  const work = await Promise.all(
    [...namespaces].map(async (namespace) => {
      const ids = idsOf(config.filter(({ ref }) => [namespace, ''].includes(ref.namespace)))
      return findRunningWork(await readActivity(api, namespace, ids, remaining), ids)
    }),
  )
  return work.flat()
}

/** Returns the work in one namespace that needs any of `ids`. */
export function findRunningWork(
  { pods, jobs, replicaSets, cronJobs }: NamespaceActivity,
  ids: readonly ObjectId[],
): RunningWork[] {
  const activeJobs = cronJobs.flatMap(activeJobsOf)
  const controllers = new Map(
    [...replicaSets, ...(jobs ?? activeJobs)].map((object) => [idOfObject(object), object]),
  )
  const lineageOf = (object: KubeObject): ObjectId[] => {
    const parentId = controllerIdOf(object)
    const parent = controllers.get(parentId ?? '')
    return [idOfObject(object), parentId, parent && controllerIdOf(parent)].filter(
      (id) => id !== undefined,
    )
  }
  const work = (object: KubeObject, verb: string, needs = neededBy(object, ids)): RunningWork => ({
    lineage: lineageOf(object),
    needs,
    reason: `${describeObject(objectRefOf(object))} ${verb}`,
  })

  const running = [...(jobs ?? []).filter(isUnfinishedJob), ...pods.filter(isRunningPod)]
  const found = running.map((object) => work(object, 'still uses it'))
  if (!jobs) {
    // A Job's pods stand in for it: it may retry a failed one, and an active one may start another.
    const mayBeRepeated = (pod: Pod): boolean =>
      isJobPod(pod) &&
      (pod.status?.phase === 'Failed' || controllers.has(controllerIdOf(pod) ?? ''))
    const jobsWithPods = new Set(pods.map(controllerIdOf))
    const unknown = 'there is no permission to list Jobs'
    found.push(
      ...pods
        .filter(mayBeRepeated)
        .map((pod) => work(pod, `used it, and its Job may be unfinished (${unknown})`)),
      ...activeJobs
        .filter((job) => !jobsWithPods.has(idOfObject(job)))
        .map((job) => work(job, `is active and may use it (${unknown})`, [...ids])),
    )
  }
  return found.filter(({ needs }) => needs.length > 0)
}

async function readActivity(
  api: Api,
  namespace: string,
  ids: readonly ObjectId[],
  remaining: readonly ResolvedObject[],
): Promise<NamespaceActivity> {
  const list = async (
    resource: ApiResource,
    keep: (object: KubeObject) => boolean,
  ): Promise<LiveObject[] | undefined> =>
    (await api.list({ resource, namespace }, keep).catch(ignoreCodes(403)))?.items
  const isUser = (object: KubeObject): boolean => neededBy(object, ids).length > 0

  const [pods = [], jobs] = await Promise.all([
    list(PODS, (pod) => isUser(pod) || isJobPod(pod)),
    list(JOBS, isUser),
  ])
  const needsReplicaSets = pods.some((pod) => isRunningPod(pod) && !isJobPod(pod))
  const ownCronJobs = remaining.filter(
    (object) => isKind(object, 'CronJob.batch') && object.ref.namespace === namespace,
  )
  const [replicaSets = [], ...cronJobs] = await Promise.all([
    needsReplicaSets ? list(REPLICA_SETS, isUser) : [],
    ...(jobs ? [] : ownCronJobs).map(({ ref }) => api.get(ref).catch(ignoreCodes(403))),
  ])
  return { pods, jobs, replicaSets, cronJobs: cronJobs.filter((each) => each !== undefined) }
}

function neededBy(object: KubeObject, ids: readonly ObjectId[]): ObjectId[] {
  return dependenciesOf(object, object.metadata.namespace ?? '').filter((id) => ids.includes(id))
}

/** A terminating pod starts no more containers. Most are the pods that this deploy has just replaced. */
function isRunningPod(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && !isPodFinished(pod)
}

function isUnfinishedJob(job: KubeObject): boolean {
  return !job.metadata.deletionTimestamp && !isJobFinished(job)
}

function isJobPod(pod: KubeObject): boolean {
  return groupKindOfId(controllerIdOf(pod) ?? '') === groupKindOf(JOBS)
}

/** Returns as much of each active Job as the CronJob's status shows. */
function activeJobsOf(cronJob: KubeObject): KubeObject[] {
  const { apiVersion, kind, metadata } = cronJob
  const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '', controller: true }
  return digList(cronJob, 'status', 'active').map((job) => ({
    apiVersion: JOBS.apiVersion,
    kind: JOBS.kind,
    metadata: {
      name: digString(job, 'name') ?? '',
      namespace: metadata.namespace,
      ownerReferences: [owner],
    },
  }))
}

function controllerIdOf({ metadata }: KubeObject): ObjectId | undefined {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller)
  return owner && objectIdOf({ ...owner, namespace: metadata.namespace ?? '' })
}
