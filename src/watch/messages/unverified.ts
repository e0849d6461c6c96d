// Objects that did not fail, but that are not known to work either.
import type { Reporter } from '../../events/reporter.js'
import { groupBy } from '../../model/group-by.js'
import { groupKindOf } from '../../model/object.js'
import { formatList, pluralize } from '../../model/text.js'
import { locationOf } from '../../plan/plan.js'
import type { RolloutStatus } from '../core/rollout-status.js'

const UNVERIFIED_ADVICE =
  'define when it is ready with the `kube-rollout/ready-when` annotation, or set `kube-rollout/wait: "false"`.'
const SUSPENDED_ADVICE = 'resume it, or annotate it `kube-rollout/wait: "false"`.'

/** Objects with `kube-rollout/wait: "false"` do not count, because the user chose not to verify them. */
export function isSuspendedOrUnverified({ state, problem, applied }: RolloutStatus): boolean {
  return (
    !problem &&
    applied.manifest.directives.wait &&
    (state === 'Suspended' || state === 'Unverified')
  )
}

/** Reports each such object as an error if `strict` is set. Otherwise warns, once for each unverified kind. */
export function reportSuspendedOrUnverified(
  reporter: Reporter,
  statuses: readonly RolloutStatus[],
  strict: boolean,
): void {
  const affected = statuses.filter(isSuspendedOrUnverified)
  const unverifiedByKind = groupBy(affected, (status) =>
    status.state === 'Unverified' ? [groupKeyOf(status)] : [],
  )
  for (const status of affected) {
    const { applied, live, state, message: detail } = status
    const note = { ...locationOf(applied), message: `it is ${state.toLowerCase()}`, detail }
    const next = status.next ?? (state === 'Unverified' ? UNVERIFIED_ADVICE : SUSPENDED_ADVICE)
    const sameKind = unverifiedByKind.get(groupKeyOf(status)) ?? []
    if (strict) reporter.error({ ...note, reason: 'NotVerified', next }, { state })
    else if (state === 'Suspended') reporter.warning(note)
    else if (sameKind.length === 1) reporter.warning({ ...note, next })
    else if (sameKind[0] === status) {
      const names = formatList(sameKind.map((other) => other.live.metadata.name))
      const message = `${pluralize(sameKind.length, 'object')} of kind ${live.kind} are unverified: ${names}`
      reporter.warning({ position: note.position, message, detail, next })
    }
  }
}

/** Objects share a warning if they have the same kind and need the same advice. */
function groupKeyOf({ live, next = '' }: RolloutStatus): string {
  return `${groupKindOf(live)} ${next}`
}
