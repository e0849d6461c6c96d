import { formatFieldPath } from '../../manifests/field-path.js'
import { containerImages } from '../../manifests/images.js'
import type { Manifest } from '../../model/manifest.js'
import type { LiveObject } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import { driftOf } from '../drift.js'
import { logProblems } from '../failure.js'
import { about, type ResolvedObject, resolveMembers } from '../members.js'
import { snapshot } from '../plan/snapshot.js'
import { Release } from '../release/release.js'
import type { Session } from '../session.js'
import { logUrl } from '../url.js'
import { vouchFor } from '../vouch.js'
import { watching } from './carry-out.js'

/** `mode: watch`: looks again, with fresh deadlines and no write. */
export async function watch(session: Session, manifests: Manifest[]): Promise<void> {
  const { reporter, settings } = session
  const nameless = manifests.filter(({ object }) => !object.metadata.name)
  for (const manifest of nameless) {
    const message = `${manifest.object.kind} has only a generateName, so it cannot be found again`
    reporter.warning({ position: manifest.locate(), message })
  }
  const members = await resolveMembers(
    session,
    manifests.filter((each) => !nameless.includes(each)),
  )
  const [found] = await Promise.all([snapshot(session, members), Release.read(session)])

  reporter.section('Watching')
  await watching(session, members, async (rollout) => {
    for (const each of found) {
      const live = each.before
      const refusal = live ? otherImage(each, live) : notDeployed(each)
      const doubt = live && otherContent(each, live)
      const problem = refusal ?? (settings.strict ? doubt : undefined)
      if (problem) logProblems(reporter, [problem])
      else if (live) rollout.add({ ...each, live })
      if (doubt && !problem) reporter.warning({ ...doubt, reason: undefined })
    }
    await rollout.waitFor(
      () => true,
      () => false,
    )
    await rollout.finish()
    logUrl(session, members, rollout.outcomes)
    vouchFor(session, rollout.outcomes)
  })
}

export function notDeployed(member: ResolvedObject): Problem {
  return {
    ...about(member),
    reason: 'NotVerified',
    message: 'it is not in the cluster',
    next: 'deploy it first, or check the namespace and the context.',
  }
}

function otherImage(member: ResolvedObject, live: LiveObject): Problem | undefined {
  const running = containerImages(live)
  for (const { container, image, path } of containerImages(member.manifest.object)) {
    const theirs = running.filter((each) => each.container === container).map((each) => each.image)
    // An admission webhook may have pinned the tag to its digest.
    if (theirs.some((each) => each === image || each.startsWith(`${image}@`))) continue
    return {
      ...about(member, path),
      reason: 'NotVerified',
      message: 'another version is live',
      detail: `container ${container} has ${theirs[0] ?? 'no image'}, not ${image}`,
      next: 'give the same images as to the deploy. If they are, it was rolled back or replaced since.',
    }
  }
  return undefined
}

function otherContent(member: ResolvedObject, live: LiveObject): Problem | undefined {
  const path = driftOf(member.manifest.object, live)
  if (!path) return undefined
  return {
    ...about(member, path),
    reason: 'NotVerified',
    message: 'what is live is not this manifest',
    detail: `${formatFieldPath(path)} differs`,
    next: 'deploy it: it was never applied, or has been rolled back or edited since.',
  }
}
