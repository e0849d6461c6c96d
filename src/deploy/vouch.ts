import { groupBy } from '../model/group-by.js'
import { groupKindOf } from '../model/object.js'
import { pluralize, formatList } from '../model/text.js'
import type { RolloutStatus } from '../watch/follower.js'
import { about } from './members.js'
import type { Session } from './session.js'

/** It did not fail, and yet nobody can say that it works. */
export function isUnvouched({ state, problem, applied }: RolloutStatus): boolean {
  return (
    !problem &&
    applied.manifest.directives.wait &&
    (state === 'Suspended' || state === 'Unverified')
  )
}

/** Says which objects this run cannot vouch for. True if that leaves it a success. */
export function vouchFor(
  { reporter, settings }: Pick<Session, 'reporter' | 'settings'>,
  outcomes: readonly RolloutStatus[],
): boolean {
  const unvouched = outcomes.filter(isUnvouched)
  const kindOf = ({ live }: RolloutStatus): string => groupKindOf(live)
  const unverified = unvouched.filter(({ state }) => state === 'Unverified')
  const unverifiedByKind = groupBy(unverified, (outcome) => [kindOf(outcome)])
  for (const outcome of unvouched) {
    const { applied, state, message: detail } = outcome
    const note = { ...about(applied), message: `it is ${state.toLowerCase()}`, detail }
    const next =
      state === 'Unverified'
        ? 'say what ready means with the `kube-rollout/ready-when` annotation, or set `kube-rollout/wait: "false"`.'
        : undefined
    const alike = unverifiedByKind.get(kindOf(outcome)) ?? []
    if (settings.strict) {
      reporter.error(
        {
          ...note,
          reason: 'NotVerified',
          next: next ?? 'let it roll, or annotate it `kube-rollout/wait: "false"`.',
        },
        { type: 'state', state },
      )
    } else if (state === 'Suspended' || alike.length === 1) reporter.warning({ ...note, next })
    else if (alike[0] === outcome) {
      const names = formatList(alike.map(({ live }) => live.metadata.name))
      const message = `${pluralize(alike.length, 'object')} of kind ${outcome.live.kind} are unverified: ${names}`
      reporter.warning({ position: note.position, message, detail, next })
    }
  }
  return outcomes.every(({ problem }) => !problem) && !(settings.strict && unvouched.length > 0)
}
