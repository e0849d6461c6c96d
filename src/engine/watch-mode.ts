import { readCheckInputs } from '../checks/step-inputs.js'
import type { Reporter } from '../events/reporter.js'
import { hasSucceeded } from '../events/result.js'
import { runCheckStep } from '../executor/steps/check.js'
import { positionOf } from '../manifests/position.js'
import type { Manifest } from '../model/manifest.js'
import { idsOf } from '../plan/plan.js'
import { toDesiredObjects } from '../planner/desired.js'
import { type Drift, findDrift } from '../planner/drift.js'
import { resolveObjects } from '../planner/resolve.js'
import { takeSnapshot } from '../planner/snapshot.js'
import { Release } from '../release/release.js'
import { reportSuspendedOrUnverified } from '../watch/messages/unverified.js'
import { withWatcher } from '../watch/with-watcher.js'
import { mentionCandidates } from './candidates/earlier.js'
import type { RunContext } from './context.js'
import { selectHooksToWatch } from './hooks/select.js'
import { reportLiveState } from './live-state.js'
import { reportUrl } from './url.js'

/** `mode: watch`: waits for rollouts that are already in the cluster, with new deadlines. It writes nothing. */
export async function runWatchMode(context: RunContext, manifests: Manifest[]): Promise<void> {
  const { reporter, settings } = context
  for (const manifest of manifests.filter(({ object }) => !object.metadata.name)) {
    const message = `${manifest.object.kind} has only a generateName, so it cannot be found in the cluster`
    reporter.warning({ position: positionOf(manifest), message })
  }
  const resolved = await resolveObjects(
    context,
    manifests.filter(({ object }) => object.metadata.name),
  )
  const objects = await selectHooksToWatch(context, resolved)
  const checks = await readCheckInputs(context, manifests)
  // The release is read only to report on its revisions and its candidates.
  const [snapshots, release] = await Promise.all([
    takeSnapshot(context, objects),
    Release.read(context),
  ])
  mentionCandidates(reporter, release)
  const compared = await Promise.all(
    toDesiredObjects(context, snapshots).map(async (object) => ({
      object,
      drift: await findDrift(context, object),
    })),
  )

  reporter.section('Watching')
  const { statuses } = await withWatcher(context, objects, async (watcher) => {
    for (const { object, drift } of compared) {
      reportDrift(reporter, drift)
      if (!object.before || drift.error) continue
      watcher.add({ ...object, live: object.before, isWatchMode: true })
    }
    const ids = idsOf(objects)
    await watcher.waitFor(ids)
    if (hasSucceeded(context.result)) {
      await runCheckStep({ ...context, ...checks, watcher }, { type: 'check', ids })
    }
    return watcher
  })
  reportUrl(reporter, objects, statuses)
  reportSuspendedOrUnverified(reporter, statuses, settings.strict)
  await reportLiveState(context, snapshots, release)
}

function reportDrift(reporter: Reporter, { error, warnings }: Drift): void {
  if (error) reporter.error(error, { state: 'Failed' })
  for (const warning of warnings) reporter.warning(warning)
}
