import { readCheckInputs } from '../checks/step-inputs.js'
import type { Manifest } from '../model/manifest.js'
import { changedObjectsAndHooksOf } from '../plan/hooks.js'
import type { Plan, ResolvedObject } from '../plan/plan.js'
import { findConfigWithoutRestart } from '../planner/config/without-restart.js'
import { createPlan } from '../planner/create-plan.js'
import { prepareDesiredObjects } from '../planner/desired.js'
import { withLint } from '../planner/lint/lint.js'
import { previewPlan, previewPruning } from '../planner/preview/preview.js'
import { resolveObjects } from '../planner/resolve.js'
import { assertNotHeldElsewhere } from '../release/other-environments.js'
import { planPruning } from '../release/prune-plan.js'
import { Release } from '../release/release.js'
import { mentionCandidates } from './candidates/earlier.js'
import { planProgressiveSteps } from './candidates/steps.js'
import type { RunContext } from './context.js'
import { selectHooks } from './hooks/select.js'
import { checkForHelmObjects } from './take-over.js'

/** `mode: plan`: reports what a deploy would do, and writes nothing. */
export async function runPlanMode(context: RunContext, manifests: Manifest[]): Promise<void> {
  const [objects, release] = await Promise.all([
    resolveObjects(context, manifests),
    Release.read(context),
  ])
  mentionCandidates(context.reporter, release)
  const checks = await readCheckInputs(context, manifests)
  const plan = await previewObjects(context, objects)
  await planProgressiveSteps({ ...context, ...checks }, plan)
  if (release) await previewPrune(context, release, objects)
}

/** Reports what applying the objects would do. */
export async function previewObjects(
  context: RunContext,
  objects: readonly ResolvedObject[],
): Promise<Plan> {
  const { reporter } = context
  reporter.section('Planning')
  const due = await selectHooks(context, objects)
  const desired = await prepareDesiredObjects(context, due)
  await checkForHelmObjects(context, desired)
  const plan = await withLint(context, desired, createPlan(context, desired))
  await assertNotHeldElsewhere(context, changedObjectsAndHooksOf(plan))
  previewPlan(reporter, plan)
  for (const warning of findConfigWithoutRestart(plan, 'planned')) reporter.warning(warning)
  return plan
}

/** With `prune`, reports which of the release's objects would be deleted. */
export async function previewPrune(
  context: RunContext,
  release: Release,
  members: readonly ResolvedObject[],
): Promise<void> {
  if (!context.settings.prune) return
  const { toDelete } = await planPruning(context, release, members)
  previewPruning(context.reporter, toDelete)
}
