import { findContainerImages } from '../model/containers.js'
import { ProblemError } from '../model/problem.js'
import type { RevisionSummary } from '../model/revision.js'
import { registerSecret } from '../redact/register-secret.js'
import type { Revision } from '../release/record.js'
import { Release } from '../release/release.js'
import { mentionCandidates } from './candidates/earlier.js'
import type { RunContext } from './context.js'

/** `mode: history`: lists the release's revisions, newest first. It writes nothing. */
export async function runHistoryMode(context: RunContext): Promise<void> {
  const { namespace, reporter, result, settings } = context
  const release = await Release.readRequired(context)
  const { revisions, live, unsettledBy } = release.initialRecord

  const listed: RevisionSummary[] = []
  // One at a time, because each may hold megabytes of Secrets.
  for (const revision of revisions.toReversed()) {
    const { number, time, commit, abandoned = false } = revision
    const images = await readImages(context, release, revision)
    const isLive = number === result.revision
    listed.push({ revision: number, time, commit, images, live: isLive, abandoned })
  }
  reporter.emit({ type: 'history', revisions: listed })
  mentionCandidates(reporter, release)

  if (listed.length === 0) {
    reporter.warning({
      message: `no deploy of release ${settings.release ?? ''} has completed in namespace ${namespace}`,
      next: release.store.exists ? undefined : 'check `release` and `namespace`.',
    })
  } else if (unsettledBy) {
    reporter.warning({
      message: `no revision is live, because a run after revision ${live ?? 0} has not completed`,
      next: 'unless that run is still in progress or paused, deploy again or roll back.',
    })
  }
}

/** Returns undefined for a revision that cannot be decoded, so that the others are still listed. */
async function readImages(
  { api, reporter }: RunContext,
  release: Release,
  revision: Revision,
): Promise<string[] | undefined> {
  try {
    const objects = await release.store.loadRevision(api, revision)
    for (const object of objects) registerSecret(reporter.redactor, object)
    return [...new Set(objects.flatMap(findContainerImages).map(({ image }) => image))]
  } catch (error) {
    const [problem] = error instanceof ProblemError ? error.problems : []
    if (problem?.reason !== 'InvalidInput') throw error
    reporter.warning(problem.message)
    return undefined
  }
}
