import type { Manifest } from '../../model/manifest.js'
import { Attempt } from '../apply/attempt.js'
import { isKind, type ResolvedObject, resolveMembers } from '../members.js'
import { Planner } from '../plan/plan.js'
import { prune } from '../release/prune.js'
import { Release } from '../release/release.js'
import type { Session } from '../session.js'
import { carryOut, watching } from './carry-out.js'

export async function deploy(session: Session, manifests: Manifest[]): Promise<void> {
  const [members, release] = await Promise.all([
    resolveMembers(session, manifests),
    Release.read(session),
  ])
  await deployMembers(session, members, release)
}

/** `held` is all that the release is to hold, if that is more than what is applied. */
export function deployMembers(
  session: Session,
  members: readonly ResolvedObject[],
  release?: Release,
  held = members,
): Promise<void> {
  const { reporter, api, settings } = session
  return watching(session, members, async (rollout) => {
    reporter.section('Checking')
    const planner = new Planner(session)
    const open = (some: readonly ResolvedObject[]): Promise<void> => {
      const opening = rollout.open(some, api.signal)
      // An invalid manifest can break a watch too, and is the better thing to report.
      opening.catch(() => undefined)
      return opening
    }
    const namespaces = members.filter((each) => isKind(each, 'Namespace'))
    void open(visible(members, namespaces))
    const intents = await planner.survey(members)
    const homes = intents.filter((each) => isKind(each, 'Namespace') && !each.before)
    const opening = open(visible(members, homes))
    const changes = await planner.judge(intents)
    await opening

    reporter.section('Applying')
    const attempt = new Attempt(session, planner, rollout, changes)
    // The record has to come before the first write, but after its own namespace.
    const home = homes.filter(({ ref: address }) => release && address.name === session.namespace)
    if (await attempt.apply(home)) await release?.begin(changes)

    const ending = await carryOut(session, members, attempt)
    await release?.end(ending, held, rollout.outcomes)
    if (!release || !settings.prune || ending !== 'completed') return
    if (rollout.outcomes.some(({ state }) => state === 'Suspended')) {
      reporter.notice(
        'Nothing is pruned while an object is suspended: its old pods may still need it.',
      )
    } else await prune(session, release, held)
  })
}

/** The members that can be watched before their CRD or one of these namespaces is applied. */
function visible(
  members: readonly ResolvedObject[],
  namespaces: readonly ResolvedObject[],
): ResolvedObject[] {
  const names = new Set(namespaces.map(({ ref: address }) => address.name))
  return members.filter(
    ({ ref: address }) => !address.resource.definedInDeploy && !names.has(address.namespace),
  )
}
