// A whole deploy, in order: plan, choose the steps, run them, roll back if the result calls for it,
// record the revision, and prune. Each part emits events, which update `context.result`, and later
// decisions read that result. With a release, all of it runs under the lock: see release-lock.ts.
import { Journal } from '../apply/journal.js'
import { readCheckInputs } from '../checks/step-inputs.js'
import { toObjectRef } from '../cluster/api.js'
import { hasSucceeded, isPaused } from '../events/result.js'
import { execute } from '../executor/executor.js'
import type { ExecutorContext } from '../executor/steps/context.js'
import { withJobsSuspendedOnFailure } from '../executor/suspend-jobs.js'
import type { Manifest } from '../model/manifest.js'
import { changedObjectsAndHooksOf } from '../plan/hooks.js'
import {
  type ExistingObject,
  isKind,
  isNewNamespace,
  type Plan,
  type ResolvedObject,
} from '../plan/plan.js'
import { workloadsLeftScaledBy } from '../planner/autoscalers.js'
import { findConfigWithoutRestart } from '../planner/config/without-restart.js'
import { createPlan } from '../planner/create-plan.js'
import { prepareDesiredObjects } from '../planner/desired.js'
import { withLint } from '../planner/lint/lint.js'
import { withLiveImages } from '../planner/live-images.js'
import { resolveObjects } from '../planner/resolve.js'
import { assertNotHeldElsewhere } from '../release/other-environments.js'
import { planPruning } from '../release/prune-plan.js'
import { OutdatedPlanError, Release } from '../release/release.js'
import { needsRollback } from '../rollback/decision.js'
import { pruneStrategy } from '../strategy/prune.js'
import { type DeployStrategy, rollingStrategy } from '../strategy/rolling.js'
import type { Step } from '../strategy/step.js'
import { reportSuspendedOrUnverified } from '../watch/messages/unverified.js'
import { openWatchesEarly, withWatcher } from '../watch/with-watcher.js'
import { rollBack } from './automatic-rollback.js'
import { clearEarlierCandidates, removeRemainingCandidates } from './candidates/earlier.js'
import { planProgressiveSteps } from './candidates/steps.js'
import { withCandidatesWithdrawnOnFailure } from './candidates/withdrawal.js'
import { type RunContext, withDeadline } from './context.js'
import { finishInstall, selectHooks } from './hooks/select.js'
import { reportLiveState } from './live-state.js'
import { reportLeftByEarlierRuns } from './rollback/earlier-runs.js'
import { checkForHelmObjects } from './take-over.js'
import { reportUrl } from './url.js'

type DeployContext = RunContext & ExecutorContext

export interface DeployRequest {
  /** The objects to apply, and the hooks, whether or not they are due. */
  objects: readonly ResolvedObject[]
  /** The release's objects afterwards: `objects`, and those that `mode: rollback` leaves alone. */
  members: readonly ResolvedObject[]
  /** The record may still be being read, because planning does not need it. */
  release?: Release | Promise<Release | undefined>
  strategy: DeployStrategy
  /** The `strategy` input decides instead, if it is canary or blue-green and a Deployment needs a candidate. */
  mayStartCandidates?: boolean
  /** The candidates in the release record are this deploy's own, so they are not removed first. */
  isPromotion?: boolean
}

const MAX_RECORDING_MS = 120_000

/** `mode: deploy`. */
export async function runDeployMode(context: RunContext, manifests: Manifest[]): Promise<void> {
  const release = Release.read(context)
  // `deploy` awaits it, unless the objects cannot be resolved.
  release.catch(() => undefined)
  const objects = await resolveObjects(context, manifests)
  const request = {
    objects,
    members: objects,
    release,
    strategy: rollingStrategy,
    mayStartCandidates: true,
  }

  // A first deploy plans before it can take the lock, because the lock's namespace does not exist yet.
  await deploy(context, request).catch(async (error: unknown) => {
    // A chart must be rendered again, which `withChart` does.
    if (!(error instanceof OutdatedPlanError) || context.settings.chart) throw error
    context.reporter.info(error.message)
    const current = await withLiveImages(context, objects)
    const updated = { objects: current, members: current, release: Release.read(context) }
    return deploy(context, { ...request, ...updated })
  })
}

export async function deploy(run: RunContext, request: DeployRequest): Promise<void> {
  const { objects, members, strategy } = request
  const checks = await readCheckInputs(
    run,
    members.map(({ manifest }) => manifest),
  )
  return withWatcher(run, objects, async (watcher) => {
    const makePlan = (): Promise<Plan> => planDeploy({ ...run, watcher }, objects)
    // Planning comes first, so that an invalid manifest leaves a paused candidate as it is.
    const [firstPlan, release] = await Promise.all([makePlan(), request.release])
    const hasCleanedUp = !request.isPromotion && (await clearEarlierCandidates(run, release))
    const plan = hasCleanedUp ? await makePlan() : firstPlan
    const journal = new Journal(Object.values(plan.changes))
    const context = { ...run, ...checks, watcher, release, members, journal }

    const steps =
      (request.mayStartCandidates ? await planProgressiveSteps(context, plan) : undefined) ??
      strategy(plan, { releaseNamespace: release ? context.namespace : undefined })
    await rollOut(context, steps, objects)
    if (isPaused(context.result)) return
    await reportLiveState(context, Object.values(plan.changes), release)
    // A deploy with candidates has warned about this before it started them.
    if (hasSucceeded(context.result) && !context.result.candidate) {
      for (const warning of findConfigWithoutRestart(plan, 'done')) run.reporter.warning(warning)
    }
    await finishInstall(context)

    if (!release) return
    await updateReleaseRecord(context, release, members)
    await removeRemainingCandidates(context, release)
    if (!context.settings.prune || !hasSucceeded(context.result)) return
    const pruned = await prune(context, release, members)
    if (hasSucceeded(context.result)) await scaleWithoutAutoscalers(run, plan, pruned)
  })
}

/** Reads the live objects and dry-runs every manifest. It writes nothing, and throws if any is invalid. */
async function planDeploy(
  context: RunContext & Pick<ExecutorContext, 'watcher'>,
  resolved: readonly ResolvedObject[],
): Promise<Plan> {
  context.reporter.section('Checking')
  const objects = await selectHooks(context, resolved)
  // Watches are opened during planning, to save time. A namespace that does not exist yet cannot be
  // watched, so at first every Namespace in the manifests is skipped.
  void openWatchesEarly(
    context,
    objects,
    objects.filter((object) => isKind(object, 'Namespace')),
  )
  const desired = await prepareDesiredObjects(context, objects)
  // The snapshot shows which of them exist, so the watches in those can be opened too.
  const watchesOpened = openWatchesEarly(context, objects, desired.filter(isNewNamespace))
  await checkForHelmObjects(context, desired)
  const plan = await withLint(context, desired, createPlan(context, desired))
  await Promise.all([
    watchesOpened,
    assertNotHeldElsewhere(context, changedObjectsAndHooksOf(plan)),
  ])
  return plan
}

/** Runs a strategy's steps, and rolls back if the errors call for it. */
export function rollOut(
  context: DeployContext,
  steps: readonly Step[],
  objects: readonly ResolvedObject[],
): Promise<void> {
  return withJobsSuspendedOnFailure(context, () =>
    withCandidatesWithdrawnOnFailure(context, steps, (beforeRollback) =>
      executeOrRollBack(context, steps, objects, beforeRollback),
    ),
  )
}

async function executeOrRollBack(
  context: DeployContext,
  steps: readonly Step[],
  objects: readonly ResolvedObject[],
  beforeRollback: () => Promise<void>,
): Promise<void> {
  const { reporter, result, settings, watcher } = context
  const ranAllSteps = await execute(context, steps)
  // This waits until the evidence for failures is collected, because a rollback deletes the failed pods.
  await watcher.finish()
  context.signal.throwIfAborted()
  await beforeRollback()
  reportUrl(reporter, objects, watcher.statuses)

  if (needsRollback(settings.rollback, result.errors)) await rollBack(context)
  if (!hasSucceeded(result)) reportLeftByEarlierRuns(context)
  if (result.rollback) return

  reportSuspendedOrUnverified(reporter, watcher.statuses, settings.strict)
  if (hasSucceeded(result) && !ranAllSteps) {
    // With `strict`, a suspended or unverified object stopped the later stages. It has since become
    // ready, so nothing else reports that they were skipped.
    reporter.error({
      reason: 'NotVerified',
      message:
        'later stages were not applied, because an object in an earlier one was suspended or unverified',
      next: 'deploy again: that object is ready now.',
    })
  }
}

/** Saves the result in the release record. It has its own deadline, so that a timeout is recorded too. */
export function updateReleaseRecord(
  context: DeployContext,
  release: Release,
  members: readonly ResolvedObject[],
): Promise<void> {
  const { clock, settings, result, watcher, provenance } = context
  const deployed = {
    members,
    live: watcher.statuses.map(({ live }) => live),
    commit: provenance.commit,
    skippedInputs: context.skippedInputs,
  }
  const endsAt = clock.now() + Math.min(settings.timeout, MAX_RECORDING_MS)
  return withDeadline(context, endsAt, ({ api }) => release.finish(api, result, deployed))
}

/** Deletes the release's objects that are no longer in the manifests, and returns them. */
async function prune(
  context: DeployContext,
  release: Release,
  members: readonly ResolvedObject[],
): Promise<ExistingObject[]> {
  const { api, reporter, result } = context
  if ([...result.objects.values()].some(({ state }) => state === 'Suspended')) {
    reporter.notice(
      'Nothing is pruned while an object is suspended, because its old pods may still need the removed objects.',
    )
    return []
  }
  const { toDelete, toRemoveFromRecord } = await planPruning(context, release, members)
  if (toDelete.length + toRemoveFromRecord.length === 0) return []

  reporter.section('Pruning')
  if (await release.hasOverlappingRun(api)) {
    reporter.warning(
      'Nothing is pruned, because another run of this release is in progress or has just ended.',
    )
    return []
  }
  await execute(context, pruneStrategy(toDelete))
  if (api.signal.aborted) return []
  const pruned = toDelete.filter(({ id }) => result.objects.get(id)?.action === 'Pruned')
  await release.removeMembers(api, [
    ...toRemoveFromRecord,
    ...pruned.map(({ ref }) => toObjectRef(ref)),
  ])
  return pruned
}

/** A workload keeps its live replica count until its autoscaler is pruned, and then gets the manifest's. */
async function scaleWithoutAutoscalers(
  run: RunContext,
  plan: Plan,
  pruned: readonly ExistingObject[],
): Promise<void> {
  const objects = workloadsLeftScaledBy(pruned, Object.values(plan.changes))
  if (objects.length === 0) return
  // The new version has passed its checks already.
  const settings = { ...run.settings, checks: undefined, hold: undefined }
  await deploy({ ...run, settings }, { objects, members: objects, strategy: rollingStrategy })
}
