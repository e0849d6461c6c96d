// Runs the steps that create and scale candidates, and that move their traffic.
import { explainRejection } from '../../apply/rejection.js'
import { scalePatchOf } from '../../candidates/objects.js'
import { toProblems } from '../../cluster/problems.js'
import { reportErrors } from '../../events/report-errors.js'
import { hasSucceeded } from '../../events/result.js'
import { ProblemError } from '../../model/problem.js'
import { idOfRef } from '../../plan/candidate.js'
import { isKind, locationOf, type ResolvedObject } from '../../plan/plan.js'
import type { CandidateSize, CandidateStep } from '../../strategy/candidate-steps.js'
import { toRunError } from '../steps/apply-object.js'
import type { ExecutorContext } from '../steps/context.js'
import { startExpiry } from './expiry.js'
import { pause } from './pause.js'
import { pinServices } from './pin-services.js'
import { recordCandidates, recordPromotion } from './record.js'
import { removeCandidates } from './remove.js'
import { shiftTraffic } from './shift-traffic.js'
import { restoreTraffic } from './traffic.js'

/** Returns false if the step failed, or if any rollout has failed meanwhile. */
export async function runCandidateStep(
  context: ExecutorContext,
  step: CandidateStep,
): Promise<boolean> {
  if (!hasSucceeded(context.result)) return false
  try {
    await runStep(context, step)
  } catch (error) {
    // Cancellations are left out, because the engine reports one for the whole run.
    const errors = toProblems(error)
      .filter(({ reason }) => reason !== 'Cancelled')
      .map((problem) => toRunError(problem, error))
    // A version that has been promoted is not rolled back for what is left of its candidate.
    const isCleanUp = step.type === 'remove-candidates'
    reportErrors(
      context.reporter,
      errors.map((each) => (isCleanUp ? { ...each, unrelatedToChange: true } : each)),
    )
    return false
  }
  return hasSucceeded(context.result)
}

async function runStep(context: ExecutorContext, step: CandidateStep): Promise<unknown> {
  switch (step.type) {
    case 'record-candidates':
      return recordCandidates(context, step.set)
    case 'create-candidates':
      return Promise.all(step.objects.map((object) => create(context, object)))
    case 'start-expiry':
      return startExpiry(context, step.set)
    case 'pin-services':
      return Promise.all(step.candidates.map((candidate) => pinServices(context, candidate)))
    case 'scale-candidates':
      return scaleAndWait(context, step.targets)
    case 'shift-traffic':
      return shiftTraffic(context, step)
    case 'pause':
      return pause(context, step.set)
    case 'start-promotion':
      // They have passed. From here on, the stable Deployments decide the result.
      for (const { ref } of step.set.candidates) context.watcher.remove(idOfRef(ref))
      context.reporter.emit({ type: 'promotion-started' })
      return recordPromotion(context, step.set)
    case 'restore-traffic':
      return restoreTraffic(context, step.set)
    case 'remove-candidates':
      return removeCandidates(context, step.set, 'Promoted')
  }
}

async function create(
  { api, namespace, reporter }: ExecutorContext,
  object: ResolvedObject,
): Promise<void> {
  await api.apply(object.ref, object.manifest.object).catch((error: unknown) => {
    throw new ProblemError(explainRejection(error, object, namespace))
  })
  const location = locationOf(object)
  if (isKind(object, 'Deployment.apps')) {
    reporter.emit({ type: 'applied', ...location, action: 'Created' })
  } else reporter.info({ ...location, message: 'created' })
}

async function scaleAndWait(
  context: ExecutorContext,
  targets: readonly CandidateSize[],
): Promise<void> {
  const { api, result, watcher } = context
  const deployments = targets.map(({ deployment }) => deployment)
  await watcher.open(deployments, api.signal)
  await Promise.all(
    targets.map(async ({ deployment, replicas, isGated = false }) => {
      const { id, ref, manifest } = deployment
      const before = watcher.statuses.find(({ applied }) => applied.id === id)?.live
      // A patch, unlike an apply, cannot bring back a candidate that someone has deleted.
      const live = await api.patch(ref, scalePatchOf(manifest.object, replicas, isGated))
      if (live.metadata.generation === before?.metadata.generation) return
      watcher.add({ ...deployment, rules: {}, live })
    }),
  )
  await watcher.waitFor(
    deployments.map(({ id }) => id),
    () => !hasSucceeded(result),
  )
}
