import type { Reporter } from '../events/reporter.js'
import { positionOf } from '../manifests/position.js'
import type { Manifest } from '../model/manifest.js'
import { idsOf, type ObjectSnapshot } from '../plan/plan.js'
import {
  contentDriftProblem,
  imageDriftProblem,
  notDeployedProblem,
  suspendedJobProblem,
} from '../planner/drift.js'
import { resolveObjects } from '../planner/resolve.js'
import { takeSnapshot } from '../planner/snapshot.js'
import { Release } from '../release/release.js'
import type { AppliedObject } from '../watch/applied-object.js'
import { reportSuspendedOrUnverified } from '../watch/unverified.js'
import type { RunContext } from './context.js'
import { reportUrl } from './url.js'
import { withWatcher } from './watcher.js'

/** `mode: watch`: waits for rollouts that are already in the cluster, with new deadlines. It writes nothing. */
export async function runWatchMode(context: RunContext, manifests: Manifest[]): Promise<void> {
  const { reporter, settings } = context
  for (const manifest of manifests.filter(({ object }) => !object.metadata.name)) {
    const message = `${manifest.object.kind} has only a generateName, so it cannot be found in the cluster`
    reporter.warning({ position: positionOf(manifest), message })
  }
  const objects = await resolveObjects(
    context,
    manifests.filter(({ object }) => object.metadata.name),
  )
  // The release is read only to report its live revision.
  const [snapshots] = await Promise.all([takeSnapshot(context, objects), Release.read(context)])

  reporter.section('Watching')
  const { statuses } = await withWatcher(context, objects, async (watcher) => {
    for (const snapshot of snapshots) {
      const deployed = verifyDeployed(reporter, snapshot, settings.strict)
      if (deployed) watcher.add(deployed)
    }
    await watcher.waitFor(idsOf(objects))
    return watcher
  })
  reportUrl(reporter, objects, statuses)
  reportSuspendedOrUnverified(reporter, statuses, settings.strict)
}

/**
 * Returns the object to watch, or reports an error if the cluster does not have this version of it.
 * A difference in anything but an image is only a warning, unless `strict` is set.
 */
function verifyDeployed(
  reporter: Reporter,
  snapshot: ObjectSnapshot,
  strict: boolean,
): AppliedObject | undefined {
  const live = snapshot.before
  const drift = live && contentDriftProblem(snapshot, live)
  const problem = live
    ? (imageDriftProblem(snapshot, live) ??
      suspendedJobProblem(snapshot, live) ??
      (strict ? drift : undefined))
    : notDeployedProblem(snapshot)
  if (problem) reporter.error(problem, { state: 'Failed' })
  else if (drift) reporter.warning({ ...drift, reason: undefined })
  return live && !problem ? { ...snapshot, live } : undefined
}
