import { isExcludedFromRollback } from '../apply/protection.js'
import type { Reporter } from '../events/reporter.js'
import { hasChangedObjects, hasSucceeded } from '../events/result.js'
import { manifestOf } from '../manifests/directives.js'
import { isHook, isKind, locationOf, type ObjectSnapshot, resolvedObject } from '../plan/plan.js'
import { resolveObjects } from '../planner/resolve.js'
import { takeSnapshot } from '../planner/snapshot.js'
import { lastGoodRevision } from '../release/history.js'
import { Release, type StoredRevision } from '../release/release.js'
import { earlierRevisionStrategy } from '../strategy/earlier-revision.js'
import { mentionCandidates } from './candidates/earlier.js'
import type { RunContext } from './context.js'
import { deploy, type DeployRequest } from './deploy.js'
import { previewObjects, previewPrune } from './plan-mode.js'
import { withDataKept } from './rollback/stored-objects.js'
import { withHelmLeftInCharge } from './take-over.js'

/** What a rollback to a stored revision deploys. */
interface PreparedRollback extends Pick<DeployRequest, 'objects' | 'members'> {
  release: Release
  revision: StoredRevision
}

/** `mode: rollback`: deploys a revision that the release has stored. */
export async function runRollbackMode(context: RunContext): Promise<void> {
  const { objects, members, release, revision } = await prepareRollback(context, 'Rolling back')
  // The objects come from the revision's commit, not from the commit that this run checked out.
  const provenance = { ...context.provenance, commit: revision.commit }
  await withHelmLeftInCharge(context, release, (run) =>
    deploy(
      { ...run, provenance, skippedInputs: revision.skippedInputs },
      { objects, members, release, strategy: earlierRevisionStrategy },
    ),
  )
  const { result } = context
  if (!hasSucceeded(result) || hasChangedObjects(result) || result.hasRemovedCandidate) return
  const earlier = lastGoodRevision(release.initialRecord.revisions, revision.number - 1)
  context.reporter.warning({
    message: `this rollback changed nothing, because what it may restore already matched revision ${revision.number}`,
    next: earlier && `to go back to the revision before it, set \`revision\` to ${earlier.number}.`,
  })
}

/** `mode: plan` with `revision`: reports what `mode: rollback` would do, and writes nothing. */
export async function runRollbackPlan(run: RunContext): Promise<void> {
  // Planning has rules of its own for a rollback, and a rollback never has candidates.
  const settings = { ...run.settings, mode: 'rollback', strategy: 'rolling' } as const
  const context = { ...run, settings }
  const { objects, members, release, revision } = await prepareRollback(
    context,
    'Planning a rollback',
  )
  mentionCandidates(run.reporter, release)
  await previewObjects(context, objects)
  await previewPrune({ ...run, skippedInputs: revision.skippedInputs }, release, members)
}

async function prepareRollback(context: RunContext, activity: string): Promise<PreparedRollback> {
  const { api, reporter, result, settings } = context
  const release = await Release.readRequired(context)
  const revision = await release.selectRollbackTarget(api, settings.revision)
  const { number, time, commit } = revision
  const origin = `deployed at ${time}${commit ? ` from commit ${commit}` : ''}`
  reporter.emit({
    type: 'manual-rollback',
    note: { message: `${activity} to revision ${number}, ${origin}` },
    revisions: { from: result.revision, to: number },
  })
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
  return { objects, members: [...objects, ...kept], release, revision }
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
