// The entry point of this folder. It reads what a plan lacks, such as the Services in front of each
// Deployment, and has the server validate every write that the candidates will need. It writes nothing.
import memoize from 'memoize'
import { explainRejection } from '../apply/rejection.js'
import { replicasOf } from '../apply/replicas.js'
import type { Api } from '../cluster/api.js'
import { hasCode } from '../cluster/api-error.js'
import { toProblems } from '../cluster/problems.js'
import { PVCS, SERVICES } from '../cluster/resource.js'
import type { Reporter } from '../events/reporter.js'
import type { Service } from '../model/kinds.js'
import type { KubeObject, ObjectId } from '../model/object.js'
import { type Problem, ProblemError } from '../model/problem.js'
import {
  type CandidatePlan,
  type CandidateSet,
  idOfRef,
  type PlannedCandidate,
} from '../plan/candidate.js'
import { hooksOf, membersNeededByPreHooks } from '../plan/hooks.js'
import { stageOf } from '../plan/order.js'
import { type Change, idsOf, isKind, type Plan, planOf, type ResolvedObject } from '../plan/plan.js'
import { configNeededBy, type CopyNames, stampedReadingCopies } from '../planner/config/copies.js'
import {
  backendServiceOf,
  candidateDeploymentOf,
  candidateNameOf,
  configCopyOf,
  type Naming,
  podLabelsOf,
} from './objects.js'
import {
  changesBeforeCandidates,
  configKeyOf,
  configToCopy,
  findHookConfigInUse,
} from './phases.js'
import { claimNamesOf, findReasonNotToRunTwice, findServiceMismatch } from './refusals.js'
import {
  changesConfig,
  type DeploymentUpdate,
  isNewObject,
  isRunToCompletion,
  objectAfter,
  selectDeployments,
} from './selection.js'
import { selects, selectsOnly } from './services.js'
import { planTraffic, type SelectingServices, type TrafficPlan } from './traffic.js'

export interface CandidateContext {
  api: Api
  namespace: string
  reporter: Reporter
}

export interface CandidateOptions extends Naming {
  /** The workloads whose new pods an `http` or `run` check calls. */
  checked: ReadonlySet<ObjectId>
}

interface RoutedUpdate {
  update: DeploymentUpdate
  traffic: TrafficPlan
}

/** Returns undefined if no Deployment needs a candidate. Throws if one cannot have it. */
export async function planCandidates(
  context: CandidateContext,
  plan: Plan,
  options: CandidateOptions,
): Promise<CandidatePlan | undefined> {
  const { api, reporter } = context
  const changes = Object.values(plan.changes)
  const { selected, warnings } = selectDeployments(changes)
  for (const warning of warnings) reporter.warning(warning)
  if (selected.length === 0) return undefined

  const listServices = memoize((namespace: string) => api.list({ resource: SERVICES, namespace }))
  const updates = await mapOrThrowAll(selected, async (update): Promise<RoutedUpdate> => {
    await assertCanRunTwice(api, update, plan)
    const services = await findServices(
      api,
      update,
      (await listServices(update.ref.namespace)).items,
    )
    return { update, traffic: planTraffic(options.strategy, update, services, changes) }
  })
  for (const warning of updates.flatMap(({ traffic }) => traffic.warnings)) {
    reporter.warning(warning)
  }
  const preHooks = hooksOf(plan, 'pre')
  for (const warning of findHookConfigInUse(preHooks, selected)) reporter.warning(warning)

  const stage = Math.min(...selected.map(stageOf))
  const early = changesBeforeCandidates(changes, stage, heldIdsOf(updates, changes))
  const jobs = early.filter((change) => isRunToCompletion(change) && isNewObject(change))
  // As in a rolling deploy, a pre-hook reads the old config unless it needs a new key.
  const hooks = preHooks.filter(isRunToCompletion)
  const hookConfig = membersNeededByPreHooks(plan).filter(changesConfig)
  const needed = configToCopy(changes, early, [...selected, ...jobs].map(objectAfter))
  const copied = [...new Set([...needed, ...hookConfig])]
  const copies = copied.map((config) => configCopyOf(config, options))

  const [candidates] = await Promise.all([
    mapOrThrowAll(updates, (each) =>
      planCandidate(context, each, options, copyNamesFor(each.update, copied, options)),
    ),
    mapOrThrowAll(copies, (copy) => dryRunCreation(context, copy)),
  ])
  const set: CandidateSet = {
    id: options.id,
    strategy: options.strategy,
    candidates: candidates.map(({ candidate }) => candidate),
    copies: copies.map(({ ref }) => ref),
    ranOnce: idsOf(early.filter(runsOnEveryApply)),
  }
  const withCopies = (change: Change): Change => {
    const config = jobs.includes(change) ? copied : hooks.includes(change) ? hookConfig : []
    return readingCopiesIn(change, copyNamesFor(change, config, options))
  }
  const withJobsReadingCopies = planOf([...changes, ...plan.hooks].map(withCopies))
  return { set, candidates, copies, plan: withJobsReadingCopies, stage, earlyIds: idsOf(early) }
}

async function assertCanRunTwice(api: Api, update: DeploymentUpdate, plan: Plan): Promise<void> {
  const claims = await Promise.all(
    claimNamesOf(update).map(async (name): Promise<KubeObject | undefined> => {
      if (!name) return undefined
      const ref = { resource: PVCS, namespace: update.ref.namespace, name }
      return plan.changes[idOfRef(ref)]?.desired ?? (await api.get(ref))
    }),
  )
  const services = Object.values(plan.changes).filter((change) => isKind(change, 'Service'))
  const problem =
    findReasonNotToRunTwice(update, claims) ??
    services.map((service) => findServiceMismatch(update, service)).find(Boolean)
  if (problem) throw new ProblemError(problem)
}

/** Services that are in no manifest count too, because they would send requests to the candidate. */
async function findServices(
  api: Api,
  update: DeploymentUpdate,
  inNamespace: readonly Service[],
): Promise<SelectingServices> {
  const labels = podLabelsOf(objectAfter(update))
  const services = inNamespace.filter((service) => selects(service, labels))
  const isExclusive = await Promise.all(services.map((each) => selectsOnly(api, each, update.ref)))
  return {
    exclusive: services.filter((_, index) => isExclusive[index]),
    shared: services.filter((_, index) => !isExclusive[index]),
  }
}

function heldIdsOf(updates: readonly RoutedUpdate[], changes: readonly Change[]): Set<ObjectId> {
  return new Set(
    updates.flatMap(({ update, traffic }) => {
      const labels = podLabelsOf(objectAfter(update))
      const services = changes
        .filter(
          (change) => isKind(change, 'Service') && change.ref.namespace === update.ref.namespace,
        )
        .filter(({ before, desired }) =>
          [before, desired].some((each) => each && selects(each, labels)),
        )
      return [update, ...services, ...traffic.routes].map(({ ref }) => idOfRef(ref))
    }),
  )
}

async function planCandidate(
  context: CandidateContext,
  { update, traffic: { routed, isExposed, warnings, ...traffic } }: RoutedUpdate,
  options: CandidateOptions,
  copies: CopyNames,
): Promise<PlannedCandidate> {
  const { api } = context
  const build = (drains: boolean): ResolvedObject =>
    candidateDeploymentOf(update, options, { copies, drains })
  const deployment = build(await canSleep(api, build(true)))
  const services = routed.map((service) => ({
    stableName: service.metadata.name,
    object: backendServiceOf(service, deployment, options),
  }))
  const created = services.map(({ object }) => object)
  await Promise.all([
    ...(update.prerequisites ? created : [deployment, ...created]).map((object) =>
      dryRunCreation(context, object),
    ),
    // An empty patch shows whether the run has the permission.
    ...[...traffic.services, ...traffic.routes.map(({ ref }) => ref)].map((ref) =>
      api.patch(ref, {}, { dryRun: true }),
    ),
  ])
  const backends = services.map(({ stableName, object: { ref } }) => ({ ref, stableName }))
  return {
    candidate: { ref: deployment.ref, stable: update.ref, ...traffic, backends },
    deployment,
    backendServices: created,
    liveReplicas: replicasOf(update.before) ?? 1,
    isChecked: options.checked.has(update.id),
    isExposed,
  }
}

/**
 * Before Kubernetes 1.30, the server drops a hook's `sleep`, and then rejects the empty hook. It does
 * so before quotas and policies are checked, so this also works if the dry run is otherwise deferred.
 */
function canSleep(api: Api, { ref, manifest }: ResolvedObject): Promise<boolean> {
  return api.apply(ref, manifest.object, { dryRun: true }).then(
    () => true,
    (error: unknown) => !(hasCode(error, 422) && error.message.includes('lifecycle.preStop')),
  )
}

async function dryRunCreation(context: CandidateContext, object: ResolvedObject): Promise<void> {
  try {
    await context.api.apply(object.ref, object.manifest.object, { dryRun: true })
  } catch (error) {
    throw new ProblemError(explainRejection(error, object, context.namespace))
  }
}

function copyNamesFor(reader: Change, copied: readonly Change[], naming: Naming): CopyNames {
  const needed = configNeededBy(objectAfter(reader))
  return Object.fromEntries(
    copied
      .filter(({ ref }) => ref.namespace === reader.ref.namespace)
      .filter((config) => needed.includes(configKeyOf(config)))
      .map((config) => [configKeyOf(config), candidateNameOf(config.ref.name, naming)]),
  )
}

function readingCopiesIn(job: Change, names: CopyNames): Change {
  if (Object.keys(names).length === 0) return job
  return { ...job, desired: stampedReadingCopies(job.desired, names), preview: undefined }
}

/** A finished Job may have been cleaned up, so applying it again could run it again. */
function runsOnEveryApply(change: Change): boolean {
  return isRunToCompletion(change) || change.manifest.directives.recreate === 'always'
}

/** Like `Promise.all`, but reports the problems of every item, so that one run shows them all. */
async function mapOrThrowAll<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results = await Promise.allSettled(items.map(work))
  const problems = results.flatMap((result): Problem[] =>
    result.status === 'rejected' ? toProblems(result.reason) : [],
  )
  if (problems.length > 0) throw new ProblemError(problems)
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []))
}
