import { Journal } from '../apply/journal.js'
import { readCheckInputs } from '../checks/step-inputs.js'
import { isAppliedByDeploy } from '../model/hook.js'
import { isRollingWorkload } from '../model/kinds.js'
import type { Manifest } from '../model/manifest.js'
import type { KubeObject } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import { notDeployedProblem } from '../planner/drift.js'
import { resolveObjects } from '../planner/resolve.js'
import { takeSnapshot } from '../planner/snapshot.js'
import { assertNotHeldElsewhere } from '../release/other-environments.js'
import { Release } from '../release/release.js'
import { restartStrategy } from '../strategy/restart.js'
import { withWatcher } from '../watch/with-watcher.js'
import { clearEarlierCandidates, removeRemainingCandidates } from './candidates/earlier.js'
import type { RunContext } from './context.js'
import { rollOut, updateReleaseRecord } from './deploy.js'
import { reportLiveState } from './live-state.js'

function isRestarted(object: KubeObject): boolean {
  return isRollingWorkload(object) && isAppliedByDeploy(object)
}

/** `mode: restart`: replaces the pods of the workloads in the manifests, and changes nothing else. */
export async function runRestartMode(context: RunContext, manifests: Manifest[]): Promise<void> {
  if (!manifests.some(({ object }) => isRestarted(object))) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: 'there is nothing to restart',
      next: 'pass manifests that contain a Deployment, a StatefulSet or a DaemonSet.',
    })
  }
  const [workloads, release] = await Promise.all([
    resolveObjects(context, manifests, isRestarted),
    Release.read(context),
  ])
  await clearEarlierCandidates(context, release)
  const snapshots = await takeSnapshot(context, workloads)
  const missing = snapshots.filter(({ before }) => !before)
  if (missing.length > 0) throw new ProblemError(missing.map(notDeployedProblem))
  await assertNotHeldElsewhere(context, snapshots)
  const checks = await readCheckInputs(context, manifests)

  await withWatcher(context, workloads, async (watcher) => {
    const restart = { ...context, ...checks, watcher, release, journal: new Journal(snapshots) }
    await rollOut(restart, restartStrategy(snapshots), workloads)
    await reportLiveState(context, snapshots)
    // A restart creates no revision, but its rollback may have gone back to one.
    const isBackAtRevision = context.result.rollback?.revision !== undefined
    if (release && isBackAtRevision) await updateReleaseRecord(restart, release, [])
  })
  await removeRemainingCandidates(context, release)
}
