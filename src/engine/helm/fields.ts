// Leaves the fields of a release's objects with whichever tool has the release after a takeover.
import { type ConflictPolicy, planAdoption } from '../../apply/adoption.js'
import { helmReleaseOf, metadataForHelm } from '../../apply/helm-ownership.js'
import { releaseIdOf, withReleaseStamp } from '../../apply/stamps.js'
import { preconditionsOf, writeManagedFields } from '../../apply/write.js'
import { retryOnConflict } from '../../cluster/conflict-retry.js'
import { Discovery } from '../../cluster/discovery.js'
import { describeError } from '../../cluster/problems.js'
import type { RunResult } from '../../events/result.js'
import { createCleanUpScope } from '../../executor/steps/clean-up-scope.js'
import type { Clock } from '../../model/clock.js'
import { objectIdOf } from '../../model/object.js'
import type { ExistingObject } from '../../plan/plan.js'
import type { HelmHistory } from '../../release/helm-history.js'
import { type PruneContext, readMember } from '../../release/prune-plan.js'
import type { RecordedMember } from '../../release/record.js'
import { ReleaseStore } from '../../release/store.js'

interface FieldsContext extends PruneContext {
  clock: Clock
  namespace: string
  result: RunResult
  settings: PruneContext['settings'] & ConflictPolicy
  /** Aborts when the run is cancelled. */
  signal: AbortSignal
}

const MAX_ATTEMPTS = 12

/** Lets Helm upgrade the release again. It works after a timeout or a cancel too, and only warns if it fails. */
export async function returnFieldsToHelm(run: FieldsContext, history: HelmHistory): Promise<void> {
  const { namespace, name } = history
  const scope = createCleanUpScope(run.clock, run.signal)
  const api = run.api.withSignal(scope.signal)
  const context = { ...run, api, discovery: new Discovery(api) }
  try {
    const { members } = await new ReleaseStore(namespace, name).read(api)
    // The record is written before any object, so a run that got no further has changed nothing.
    if (!members.some(({ isFromHelm }) => isFromHelm)) return
    // Helm must also be able to adopt what this run created, if its next upgrade has those objects.
    const wasCreated = (member: RecordedMember): boolean =>
      member.isNew ?? run.result.objects.get(objectIdOf(member))?.action === 'Created'
    const helms = members.filter((member) => member.isFromHelm ?? wasCreated(member))
    await updateEach(context, helms, async ({ ref, live }) => {
      const isOthers = ![undefined, releaseIdOf(namespace, name)].includes(helmReleaseOf(live))
      const metadata = isOthers ? undefined : metadataForHelm(live, history)
      if (metadata) await api.patch(ref, { metadata: { ...metadata, ...preconditionsOf(live) } })
    })
    run.reporter.notice(`Helm still manages release ${name}, and can upgrade it`)
  } catch (error) {
    run.reporter.warning({
      message: `Helm still manages release ${name}, but not all of its fields could be given back`,
      detail: describeError(error),
      next: 'deploy again. To use Helm instead, add `--take-ownership` to its next upgrade, and with Helm 4 also `--force-conflicts`.',
    })
  } finally {
    scope.abort()
  }
}

/** Helm's objects that the deploy neither applied nor pruned stay members, and a later run may apply them. */
export async function adoptRemainingFields(context: FieldsContext, release: string): Promise<void> {
  const { api, namespace, reporter, result, settings, signal } = context
  try {
    const { members } = await new ReleaseStore(namespace, release).read(api)
    const remaining = members.filter(
      (member) => member.isFromHelm && !result.objects.has(objectIdOf(member)),
    )
    await updateEach(context, remaining, async ({ ref, live }) => {
      const { apiVersion, kind } = live
      const empty = { apiVersion, kind, metadata: { name: ref.name } }
      const desired = withReleaseStamp(empty, releaseIdOf(namespace, release))
      const adoption = planAdoption(desired, live, { ...settings, forceConflicts: 'never' })
      if (adoption) await writeManagedFields(api, ref, live, adoption.managedFields)
    })
  } catch (error) {
    signal.throwIfAborted()
    reporter.warning({
      message: 'Helm still owns the fields of objects that are no longer in the manifests',
      detail: describeError(error),
      next: 'keep `take-over: helm` set if you add those objects again, or roll back to them.',
    })
  }
}

/** Updates every member that exists, even if one fails, and then throws the first error. */
async function updateEach(
  context: PruneContext,
  members: readonly RecordedMember[],
  update: (object: ExistingObject) => Promise<void>,
): Promise<void> {
  const readAndUpdate = async (member: RecordedMember): Promise<void> => {
    const object = await readMember(context, member)
    if (object) await update(object)
  }
  const results = await Promise.allSettled(
    members.map((member) =>
      retryOnConflict(() => readAndUpdate(member), { maxAttempts: MAX_ATTEMPTS }),
    ),
  )
  const failure = results.find((each) => each.status === 'rejected')
  if (failure) throw failure.reason
}
