import { isDeepStrictEqual } from 'node:util'
import { toObjectRef } from '../../cluster/api.js'
import { dig } from '../../model/json.js'
import { isRollingWorkload } from '../../model/kinds.js'
import { describeObject } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import { pluralize } from '../../model/text.js'
import type { RolloutStatus } from '../../watch/follower.js'
import type { Settings } from '../../settings/settings.js'
import type { ResolvedObject } from '../members.js'
import type { Change } from '../plan/change.js'

/** An object that could not be put back. */
export interface Setback {
  change: ResolvedObject
  problem: Problem
}

type Changed = ResolvedObject & Partial<Pick<Change, 'action' | 'before' | 'preview'>>

export function successOf(serving: readonly RolloutStatus[]): string {
  const [first] = serving
  if (!first) return 'The previous version is back.'
  const ready = serving.filter(({ state }) => state === 'Ready').length
  if (serving.length > 1) {
    return `The previous version is back, ${ready} of ${pluralize(serving.length, 'workload')} ready.`
  }
  return `The previous version is ${ready > 0 ? 'serving' : 'back'}, ${first.message}.`
}

/** What state each object is in, and the commands that would mend it. */
export function failureOf(
  all: readonly Changed[],
  setbacks: readonly Setback[],
  recovered: readonly RolloutStatus[],
  { release }: Pick<Settings, 'release'>,
): Problem {
  const unwell = recovered.filter(({ problem }) => problem)
  const members = [
    ...all,
    ...unwell
      .map(({ applied }) => applied)
      .filter(({ ref: address }) => !all.some((each) => each.ref === address)),
  ]
  const lines = members.map((member) => {
    const outcome = recovered.find(({ applied }) => applied.ref === member.ref)
    const setback = setbacks.find(({ change }) => change.ref === member.ref)?.problem
    return {
      well: outcome !== undefined && !outcome.problem,
      text: lineOf(member, outcome, setback),
    }
  })
  const again = release ? 'run `mode: rollback`' : 'deploy the last good commit again'
  return {
    reason: (setbacks[0]?.problem ?? unwell[0]?.problem)?.reason ?? 'InternalError',
    message: 'The rollback failed.',
    detail: lines
      .sort((a, b) => Number(a.well) - Number(b.well))
      .map(({ text }) => text)
      .join('\n'),
    next: `use those commands, or ${again}.`,
  }
}

function lineOf(member: Changed, outcome?: RolloutStatus, setback?: Problem): string {
  const { ref: address, manifest } = member
  const name = describeObject(toObjectRef(address))
  const target = `${address.resource.kind.toLowerCase()}/${address.name}${address.namespace && ` -n ${address.namespace}`}`
  const why = ({ message, detail }: Problem): string =>
    [message, detail?.split('\n')[0]].filter(Boolean).join(': ')
  if (!outcome) {
    const state = `${name} is not restored${setback ? ` (${why(setback)})` : ''}`
    if (setback?.reason === 'Superseded') return state
    return `${state}\n  ${madeRevision(member) ? 'kubectl rollout undo' : 'kubectl edit'} ${target}`
  }
  const { problem, message } = outcome
  if (!problem) return `${name} is restored: ${message}`
  const commands = problem.next?.startsWith('kubectl ')
    ? [problem.next]
    : [
        `kubectl describe ${target}`,
        ...(isRollingWorkload(manifest.object)
          ? [`kubectl rollout history ${target}`, `kubectl rollout undo ${target} --to-revision=N`]
          : []),
      ]
  return [`${name} is restored, but not ready (${why(problem)})`, ...commands].join('\n  ')
}

/** Otherwise `kubectl rollout undo` would go back further than this run. */
function madeRevision({ manifest, action, before, preview }: Changed): boolean {
  const same = isDeepStrictEqual(dig(before, 'spec', 'template'), dig(preview, 'spec', 'template'))
  return isRollingWorkload(manifest.object) && action !== 'Recreated' && !same
}
