import { isFault } from '../../health/core/health.js'
import { CRD } from '../../model/kinds.js'
import type { Follower } from '../../watch/follower.js'
import type { RolloutWatcher } from '../../watch/rollout-watcher.js'
import type { Subject } from '../../watch/applied-object.js'
import { isKind, type ResolvedObject } from '../members.js'
import { isFoundation, serversOf, type Step } from '../order.js'
import type { Change } from '../plan/change.js'
import type { Session } from '../session.js'
import { isUnvouched } from '../vouch.js'

/** Waits for what `step` needs to be ready. False if some of that has an error, or `enough` says so. */
export async function passGate(
  { clock, settings }: Session,
  rollout: RolloutWatcher,
  { step, steps }: { step: Step<Change>; steps: readonly Step<Change>[] },
  enough: () => boolean,
): Promise<boolean> {
  const isNeeded = among(neededBy(step, steps))
  await rollout.waitFor(isNeeded, enough)

  const all = steps.flatMap(({ members }) => members)
  const isServer = among(step.members.flatMap((each) => (each.write ? serversOf(each, all) : [])))
  // Some servers are not ready until their configuration exists, so this wait must be able to end.
  const giveUpAt = clock.now() + settings.failureGrace
  await rollout.waitFor(
    isServer,
    (servers) =>
      enough() || (!servers.some(isFailing) && (clock.now() >= giveUpAt || servers.some(isAiling))),
  )

  const blocked = rollout.outcomes.some((outcome) =>
    isNeeded(outcome.applied)
      ? outcome.problem !== undefined || (settings.strict && isUnvouched(outcome))
      : isServer(outcome.applied) && outcome.problem !== undefined,
  )
  return !blocked && !enough()
}

function neededBy(step: Step<Change>, steps: readonly Step<Change>[]): Change[] {
  return steps
    .slice(0, steps.indexOf(step))
    .flatMap(({ stage, members }) =>
      members.filter((each) => isKind(each, CRD) || (stage < step.stage && !isFoundation(each))),
    )
}

function among(members: readonly ResolvedObject[]): (subject: Subject) => boolean {
  const addresses = new Set(members.map(({ ref: address }) => address))
  return ({ ref: address }) => addresses.has(address)
}

function isAiling({ outcome }: Follower): boolean {
  return outcome.findings.some(isFault)
}

/** Its verdict is worth waiting for: a webhook with no server can block the whole cluster. */
function isFailing({ outcome, atRest }: Follower): boolean {
  return !atRest && outcome.findings[0]?.severity === 'permanent'
}
