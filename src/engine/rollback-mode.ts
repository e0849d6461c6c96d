import { isExcludedFromRollback } from '../apply/protection.js'
import type { Reporter } from '../events/reporter.js'
import { manifestOf } from '../manifests/directives.js'
import { isHook, isKind, locationOf, type ObjectSnapshot, resolvedObject } from '../plan/plan.js'
import { resolveObjects } from '../planner/resolve.js'
import { takeSnapshot } from '../planner/snapshot.js'
import { Release } from '../release/release.js'
import { earlierRevisionStrategy } from '../strategy/earlier-revision.js'
import type { RunContext } from './context.js'
import { deploy } from './deploy.js'
import { withDataKept } from './stored-objects.js'
import { withHelmLeftInCharge } from './take-over.js'

/** `mode: rollback`: deploys a revision that the release has stored. */
export async function runRollbackMode(context: RunContext): Promise<void> {
  const { api, reporter, settings } = context
  const release = await Release.read(context)
  if (!release) throw new Error('A rollback needs a release.')
  const revision = await release.selectRollbackTarget(api, settings.revision)
  const stored = await resolveObjects(context, revision.objects.map(manifestOf))

  const snapshots = await takeSnapshot(
    context,
    stored.filter((object) => !isHook(object)),
  )
  const excluded = snapshots.filter((snapshot) => isExcludedFromRollback(snapshot))
  for (const snapshot of excluded) reportExcluded(reporter, snapshot)
  const objects = snapshots
    .filter((snapshot) => !isExcludedFromRollback(snapshot))
    .map((snapshot) => withDataKept(reporter, snapshot))
    .concat(stored.filter(isHook))
  // Excluded objects stay in the release. Pruning must keep what their live versions depend on.
  const kept = excluded.map(({ ref, manifest, before }) =>
    resolvedObject(ref, before ? manifestOf(before) : manifest),
  )

  // The objects come from the revision's commit, not from the commit that this run checked out.
  const provenance = { ...context.provenance, commit: revision.commit }
  const members = [...objects, ...kept]
  await withHelmLeftInCharge(context, release, (run) =>
    deploy(
      { ...run, provenance, skippedInputs: revision.skippedInputs },
      { objects, members, release, strategy: earlierRevisionStrategy },
    ),
  )
}

function reportExcluded(reporter: Reporter, snapshot: ObjectSnapshot): void {
  const message = snapshot.before
    ? 'not changed, because it is excluded from rollbacks'
    : 'it no longer exists, and is not recreated because it is excluded from rollbacks'
  // Finished Jobs and Pods are often deleted, so their absence needs no warning.
  const isUnexpectedlyMissing = !snapshot.before && !isKind(snapshot, 'Job.batch', 'Pod')
  reporter.emit({
    type: isUnexpectedlyMissing ? 'warning' : 'state',
    note: { ...locationOf(snapshot), message },
    state: 'Skipped',
  })
}
