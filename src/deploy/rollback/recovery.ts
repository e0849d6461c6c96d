import { assess, rulesFor } from '../../health/assess.js'
import type { HealthRules } from '../../health/custom/assess.js'
import { EMPTY_CONTEXT } from '../../health/core/health.js'
import { manifestOf } from '../../manifests/directives.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import type { RolloutStatus } from '../../watch/follower.js'
import type { Journal } from '../../watch/narrator.js'
import type { AppliedObject } from '../../watch/applied-object.js'
import type { Found } from '../plan/change.js'
import { type Session, startRollout } from '../session.js'
import { Unsticker } from './unstick.js'

// A version that was unwell before gets the time to prove otherwise, and not a whole deadline.
const UNWELL_DEADLINE = 10_000

type Snapshot = Pick<Found, 'before' | 'rules' | 'manifest'>

export function wasWell(found: Snapshot): boolean {
  const { before } = found
  return (
    before !== undefined &&
    assess(before, rulesBefore(found), EMPTY_CONTEXT).state !== 'Progressing'
  )
}

/** The snapshot's own rules, or else its CRD's: those of the new manifest may be what failed. */
function rulesBefore({ before, rules, manifest }: Snapshot): HealthRules {
  const own = before ? rulesFor(before) : {}
  const ruleOf = (name: 'readyWhen' | 'failedWhen'): string | undefined =>
    own[name] ?? (manifest.directives[name] === undefined ? rules[name] : undefined)
  return { readyWhen: ruleOf('readyWhen'), failedWhen: ruleOf('failedWhen') }
}

/** The object to watch once `previous` has been put back over `failed`. */
export function recovering(
  found: Found,
  previous: KubeObject,
  live: LiveObject,
  failed?: LiveObject,
): AppliedObject {
  const { object, directives } = manifestOf({ ...previous, metadata: live.metadata })
  const progressDeadline = wasWell(found) ? directives.progressDeadline : UNWELL_DEADLINE
  const manifest = { ...found.manifest, object, directives: { ...directives, progressDeadline } }
  return { ref: found.ref, rules: rulesBefore(found), manifest, live, before: failed }
}

/** Watches what a rollback has put back, with fresh deadlines, to a verdict of its own. */
export async function watchRecovery(
  session: Session,
  subjects: readonly AppliedObject[],
): Promise<RolloutStatus[]> {
  const { reporter } = session
  // The objects keep the states and errors that the deploy gave them.
  const journal: Journal = {
    redactor: reporter.redactor,
    debug: (note) => reporter.debug(note),
    info: (note) => reporter.info(note),
    warning: (note) => reporter.info(note),
    error: (problem) => reporter.info(problem),
  }
  const rollout = startRollout(session, subjects, { reporter: journal, freshStart: true })
  const unsticker = new Unsticker(session)
  try {
    for (const applied of subjects) rollout.add(applied)
    await rollout.waitFor(
      () => true,
      (followers) => {
        for (const { outcome } of followers) unsticker.look(outcome)
        const hopeless = followers.filter(({ outcome }) => unsticker.stuck.has(outcome.applied))
        return (
          hopeless.length > 0 && followers.every((each) => each.atRest || hopeless.includes(each))
        )
      },
    )
  } finally {
    await rollout.finish()
  }
  return rollout.outcomes.map((outcome) => {
    const stuck = unsticker.stuck.get(outcome.applied)
    return stuck ? { ...outcome, problem: { reason: 'Forbidden', ...stuckNote(stuck) } } : outcome
  })
}

function stuckNote({ pod, error }: { pod: LiveObject; error: unknown }): Note {
  const { name, namespace = '' } = pod.metadata
  return {
    message: `its stuck pod could not be deleted (${(error as Error).message})`,
    next: `kubectl delete pod ${name} -n ${namespace}`,
  }
}
