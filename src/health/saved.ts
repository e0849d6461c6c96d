import { DEFAULT_MAX_CRASHES } from '../model/manifest.js'
import { digString } from '../model/json.js'
import { CRD } from '../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../model/object.js'
import type { State } from '../model/outcome.js'
import { assess, rulesFor } from './assess.js'
import { EMPTY_CONTEXT, type Finding, worstFirst } from './core/health.js'
import { isPastDeadline } from './kinds/deployment.js'
import { hasUnobservedGeneration } from './core/status.js'

export interface Judgement {
  state: State
  message: string
}

/** Judges each saved object by itself. A CRD among them lends its rules to its instances. */
export function assessSaved(objects: readonly KubeObject[]): Judgement[] {
  const definitions = new Map(
    objects.filter((object) => groupKindOf(object) === CRD).map((crd) => [definedKind(crd), crd]),
  )
  return objects.map((object) => {
    try {
      return judge(object as LiveObject, definitions.get(groupKindOf(object)))
    } catch (error) {
      // No server has checked these, so a field can be of any type.
      if (!(error instanceof TypeError)) throw error
      return { state: 'Unverified', message: `it does not have the shape of a ${object.kind}` }
    }
  })
}

function definedKind(crd: KubeObject): string {
  return `${digString(crd, 'spec', 'names', 'kind') ?? ''}.${digString(crd, 'spec', 'group') ?? ''}`
}

function judge(object: LiveObject, crd?: KubeObject): Judgement {
  const { state, message, findings = [] } = assess(object, rulesFor(object, crd), EMPTY_CONTEXT)
  if (state !== 'Progressing') return { state, message }
  const fault = worstFirst(findings).find(wouldFail)
  if (fault) {
    return { state: 'Failed', message: [fault.message, fault.detail].filter(Boolean).join(': ') }
  }
  const overdue =
    groupKindOf(object) === 'Deployment.apps' &&
    !hasUnobservedGeneration(object) &&
    isPastDeadline(object)
  return overdue
    ? { state: 'TimedOut', message: `past its deadline: ${message}` }
    : { state, message }
}

/** With no clock to wait on, what would fail after `failure-grace` fails now. */
function wouldFail({ severity, crash }: Finding): boolean {
  if (crash) return crash.down && crash.count >= DEFAULT_MAX_CRASHES
  return severity === 'permanent' || severity === 'recoverable'
}
