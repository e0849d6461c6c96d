import type { Manifest } from '../model/manifest.js'
import { changedObjectsOf } from '../plan/plan.js'
import { prepareDesiredObjects } from '../planner/desired.js'
import { createPlan } from '../planner/create-plan.js'
import { previewPlan, previewPruning } from '../planner/preview.js'
import { resolveObjects } from '../planner/resolve.js'
import { assertNotHeldElsewhere } from '../release/other-environments.js'
import { planPruning } from '../release/prune-plan.js'
import { Release } from '../release/release.js'
import type { RunContext } from './context.js'

/** `mode: plan`: reports what a deploy would do, and writes nothing. */
export async function runPlanMode(context: RunContext, manifests: Manifest[]): Promise<void> {
  const { reporter, settings } = context
  const [objects, release] = await Promise.all([
    resolveObjects(context, manifests),
    Release.read(context),
  ])

  reporter.section('Planning')
  const plan = await createPlan(context, await prepareDesiredObjects(context, objects))
  await assertNotHeldElsewhere(context, changedObjectsOf(plan))
  previewPlan(reporter, plan)

  if (!release || !settings.prune) return
  const { toDelete } = await planPruning(context, release, objects)
  previewPruning(reporter, toDelete)
}
