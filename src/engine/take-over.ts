// Takes a release over from Helm. Until a deploy has completed, the release is still Helm's: its
// record is not touched, and a run that ends in any other way gives the fields back.
import { hasHelmFields, helmReleaseOf } from '../apply/helm-ownership.js'
import { releaseIdOf } from '../apply/stamps.js'
import { hasCode, ignoreCodes } from '../cluster/api-error.js'
import { toProblems } from '../cluster/problems.js'
import { phaseOf } from '../events/result.js'
import { messageWithDetail, type Note, ProblemError } from '../model/problem.js'
import type { ObjectSnapshot } from '../plan/plan.js'
import {
  type HelmHistory,
  isInProgress,
  readHelmHistory,
  restoreHelmCommand,
  retireHelmHistory,
} from '../release/helm-history.js'
import { hasNewerHelmRevision } from '../release/helm-import.js'
import { liveRevision } from '../release/history.js'
import type { Release } from '../release/release.js'
import { ReleaseStore } from '../release/store.js'
import { type ModeRunner, type RunContext, withDeadline } from './context.js'
import { adoptRemainingFields, returnFieldsToHelm } from './helm/fields.js'
import { prepareHelmImport } from './helm/import.js'

// The steps after the deploy have their own deadline, because it may have used all of `timeout`.
const MAX_FINISHING_MS = 60_000

/** For `deploy` and `plan`. A run with neither `take-over` nor `chart` makes no request here. */
export function withTakeOver(runMode: ModeRunner): ModeRunner {
  return async (context, manifests) => {
    const { api, namespace, reporter, settings } = context
    const { release, takeOver, chart, revision } = settings
    if (!release || !(takeOver ?? chart) || revision !== undefined) {
      return runMode(context, manifests)
    }
    // Without permission to list Secrets, `checkForHelmObjects` still notices the release.
    const history = await readHelmHistory(api, namespace, release).catch(
      takeOver ? undefined : ignoreCodes(403),
    )
    if (history && !takeOver) throw liveReleaseError(context)
    if (history) return takeOverRelease(context, history, (run) => runMode(run, manifests))
    if (takeOver) {
      reporter.info(`Nothing to take over: Helm has no live release ${release} in ${namespace}`)
    }
    return runMode(context, manifests)
  }
}

/**
 * Notices Helm's release by its objects. Manifests could be deployed over one before `take-over`
 * existed, so they only get a warning. It makes no request unless Helm owns fields.
 */
export async function checkForHelmObjects(
  context: RunContext,
  snapshots: readonly ObjectSnapshot[],
): Promise<void> {
  const { api, namespace, reporter, settings } = context
  const { release, takeOver, chart, mode } = settings
  if (!release || mode === 'rollback') return
  const isHelms = ({ before }: ObjectSnapshot): boolean =>
    before !== undefined &&
    helmReleaseOf(before) === releaseIdOf(namespace, release) &&
    hasHelmFields(before)
  if (!snapshots.some(isHelms)) return
  if (takeOver) {
    if (context.isTakingOver) return
    if (liveRevision(await new ReleaseStore(namespace, release).read(api))) return
    // Going on would leave a record that can still uninstall the release.
    throw new ProblemError({
      reason: 'InvalidInput',
      message: `objects belong to Helm release ${release}, but no Secret in ${namespace} holds its record`,
      detail: "Only Helm's default storage can be taken over, and not another `HELM_DRIVER`.",
      next: 'if the record was deleted, leave `take-over` out and set `force-conflicts: always` once.',
    })
  }

  const mayBeLive = await readHelmHistory(api, namespace, release).then(
    (history) => history !== undefined,
    (error: unknown) => {
      // A request that is made only for a warning must not fail the deploy.
      if (chart && !hasCode(error, 403)) throw error
      return true
    },
  )
  if (mayBeLive && chart) throw liveReleaseError(context)
  if (mayBeLive) reporter.warnOnce(describeLiveRelease(context))
}

/** For `mode: rollback`. After a takeover that did not complete, it leaves the release to Helm. */
export async function withHelmLeftInCharge(
  context: RunContext,
  release: Release,
  rollBack: (context: RunContext) => Promise<void>,
): Promise<void> {
  const { api, namespace, settings } = context
  const isImported = liveRevision(release.initialRecord)?.helmRevision !== undefined
  const history =
    isImported && settings.release && (await readHelmHistory(api, namespace, settings.release))
  if (!history) return rollBack(context)

  assertNotInProgress(history)
  if (await hasNewerHelmRevision(api, release.store, history)) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: `Helm has deployed release ${history.name} since the takeover that did not complete`,
      next: `helm rollback ${history.name} -n ${namespace}`,
    })
  }
  await rollBack({ ...context, settings: { ...settings, takeOver: 'helm' } }).finally(() =>
    returnFieldsToHelm(context, history),
  )
}

/** For `mode: delete`. A takeover that did not complete has recorded objects that are still Helm's. */
export async function assertNotLeftToHelm(
  { api, namespace, settings: { release: name = '' } }: RunContext,
  { initialRecord }: Release,
): Promise<void> {
  if (!initialRecord.members.some(({ isFromHelm }) => isFromHelm)) return
  if (!(await readHelmHistory(api, namespace, name))) return
  throw new ProblemError({
    reason: 'InvalidInput',
    message: `Helm manages release ${name} in namespace ${namespace}, so nothing is deleted`,
    next: 'complete a deploy with `take-over: helm` first, or use `helm uninstall`.',
  })
}

async function takeOverRelease(
  context: RunContext,
  history: HelmHistory,
  runMode: (context: RunContext) => Promise<void>,
): Promise<void> {
  const { clock, reporter, result, settings } = context
  assertNotInProgress(history)
  if (settings.promote === 'manual' && settings.strategy !== 'rolling') {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: 'a takeover cannot pause, because Helm could deploy the release meanwhile',
      next: 'set `promote: auto` for this one deploy.',
    })
  }
  const helmImport = await prepareHelmImport(context, history)
  const run = { ...context, helmImport, isTakingOver: true, operation: 'upgrade' } as const
  if (settings.mode === 'plan') {
    await runMode(run)
    reporter.notice({
      message: `Helm's record of release ${history.name} would be retired once the deploy has completed`,
      detail: 'Helm would no longer list, upgrade or uninstall the release.',
    })
    return
  }

  let isRetired = false
  try {
    await runMode(run)
    if (phaseOf(result) !== 'Completed') return
    await withDeadline(context, clock.now() + MAX_FINISHING_MS, (each) => retire(each, history))
    isRetired = true
  } finally {
    // Without an import, the fields were ours before this run.
    if (helmImport && !isRetired) await returnFieldsToHelm(context, history)
  }
  await withDeadline(context, clock.now() + MAX_FINISHING_MS, (each) =>
    adoptRemainingFields(each, history.name),
  )
}

async function retire(context: RunContext, history: HelmHistory): Promise<void> {
  const { api, reporter, signal } = context
  const { namespace, name, latest } = history
  const current = await readHelmHistory(api, namespace, name)
  if (current?.latest.secret.metadata.resourceVersion !== latest.secret.metadata.resourceVersion) {
    throw new ProblemError({
      reason: 'Superseded',
      message: `Helm has changed release ${name} during the takeover, so its record is not retired`,
      next: 'remove the step that runs Helm, and deploy again.',
    })
  }
  await retireHelmHistory(api, history).catch((error: unknown) => {
    signal.throwIfAborted()
    throw new ProblemError(
      toProblems(error).map((problem) => ({
        ...problem,
        message: "the deploy is live, but Helm's record could not be retired",
        detail: messageWithDetail(problem),
        next: 'deploy again with `take-over: helm`. Until then, `helm uninstall` would delete the objects.',
      })),
    )
  })
  reporter.notice({
    message: `Release ${name} was taken over from Helm, which no longer lists, upgrades or uninstalls it`,
    detail: `To restore Helm's record: ${restoreHelmCommand(history)}`,
  })
}

function assertNotInProgress({ namespace, name, latest, deployed }: HelmHistory): void {
  if (!isInProgress(latest)) return
  const repair = deployed
    ? `helm rollback ${name} ${deployed.number} -n ${namespace}`
    : `kubectl label secret ${latest.secret.metadata.name} -n ${namespace} status=failed --overwrite`
  throw new ProblemError({
    reason: 'InvalidInput',
    message: `revision ${latest.number} of Helm release ${name} is ${latest.status}, so Helm may still be writing`,
    next: `wait until Helm has finished. If it was interrupted, run \`${repair}\` first.`,
  })
}

function liveReleaseError(context: RunContext): ProblemError {
  return new ProblemError({ ...describeLiveRelease(context), reason: 'InvalidInput' })
}

function describeLiveRelease({ namespace, settings: { release = '' } }: RunContext): Note {
  return {
    message: `Helm manages release ${release} in namespace ${namespace}`,
    detail: 'While Helm has a record of it, `helm uninstall` deletes its objects.',
    next: 'set `take-over: helm` to move the release to kube-rollout.',
  }
}
