import { manifestOf } from '../../manifests/directives.js'
import type { Reporter } from '../../events/reporter.js'
import { about, isKind, resolveMembers } from '../members.js'
import type { Found } from '../plan/change.js'
import { snapshot } from '../plan/snapshot.js'
import { Release } from '../release/release.js'
import { isNeverRestored } from '../rollback/decision.js'
import type { Session } from '../session.js'
import { deployMembers } from './deploy.js'

/** `mode: rollback`: deploys a stored revision. */
export async function goBack(session: Session): Promise<void> {
  const { reporter, settings } = session
  const release = await Release.read(session)
  if (!release) throw new Error('A rollback needs a release.')
  const { objects, commit } = await release.goBackTo(settings.revision)
  const stored = await resolveMembers(session, objects.map(manifestOf))

  const untouchable = (await snapshot(session, stored)).filter(isUntouchable)
  for (const each of untouchable) logLeft(reporter, each)
  const members = stored.filter(
    ({ ref: address }) => !untouchable.some((each) => each.ref === address),
  )
  // What these need in order to run is in their live form, and must not be pruned.
  const left = untouchable.map(({ ref: address, manifest, before }) => ({
    address,
    manifest: before ? manifestOf(before) : manifest,
  }))
  // What goes live comes from the revision's commit, and not from this run's.
  const provenance = { ...session.provenance, commit }
  await deployMembers({ ...session, provenance }, members, release, [...members, ...left])
}

function logLeft(reporter: Reporter, found: Found): void {
  const missed = !found.before && !isKind(found, 'Job.batch', 'Pod')
  const message = `${found.before ? 'left as it is' : 'it is gone'}: a rollback never touches it`
  reporter[missed ? 'warning' : 'info'](
    { ...about(found), message },
    { type: 'state', state: 'Skipped' },
  )
}

/** `rollback: "false"` counts as well where it was added after the revision. */
function isUntouchable(found: Found): boolean {
  const { before } = found
  return isNeverRestored(found) || (before !== undefined && !manifestOf(before).directives.rollback)
}
