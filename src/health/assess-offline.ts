// Assesses objects that were saved to a file, with no cluster, for `kube-rollout status`.

import { digString } from '../model/json.js'
import { CRD } from '../model/kinds.js'
import { DEFAULT_MAX_CRASHES } from '../model/manifest.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../model/object.js'
import type { State } from '../model/outcome.js'
import { assess, readHealthRules } from './assess.js'
import { EMPTY_CONTEXT, type Finding, sortBySeverity } from './core/health.js'
import { hasUnobservedGeneration } from './core/status.js'
import { hasExceededProgressDeadline } from './kinds/deployment.js'

/** The state that a deploy would report for a saved object. */
export interface OfflineAssessment {
  state: State
  message: string
}

/** Assesses each object separately. The rules on a CRD in the list apply to its instances. */
export function assessOffline(objects: readonly KubeObject[]): OfflineAssessment[] {
  const crds = objects.filter((object) => groupKindOf(object) === CRD)
  const crdByKind = new Map(crds.map((crd) => [groupKindDefinedBy(crd), crd]))
  return objects.map((object) => {
    try {
      return assessSavedObject(object as LiveObject, crdByKind.get(groupKindOf(object)))
    } catch (error) {
      // No API server has validated these objects, so a field can have any type.
      if (!(error instanceof TypeError)) throw error
      return { state: 'Unverified', message: `it does not match the schema of a ${object.kind}` }
    }
  })
}

function groupKindDefinedBy(crd: KubeObject): string {
  return `${digString(crd, 'spec', 'names', 'kind') ?? ''}.${digString(crd, 'spec', 'group') ?? ''}`
}

function assessSavedObject(object: LiveObject, crd?: KubeObject): OfflineAssessment {
  const {
    state,
    message,
    findings = [],
  } = assess(object, readHealthRules(object, crd), EMPTY_CONTEXT)
  if (state !== 'Progressing') return { state, message }
  const fault = sortBySeverity(findings).find(wouldFail)
  if (fault) {
    return { state: 'Failed', message: [fault.message, fault.detail].filter(Boolean).join(': ') }
  }
  const timedOut =
    groupKindOf(object) === 'Deployment.apps' &&
    !hasUnobservedGeneration(object) &&
    hasExceededProgressDeadline(object)
  return timedOut
    ? { state: 'TimedOut', message: `it exceeded its progress deadline: ${message}` }
    : { state, message }
}

/** A saved object cannot change, so a fault that would fail it after `failure-grace` fails it now. */
function wouldFail({ severity, crash }: Finding): boolean {
  if (crash) return crash.down && crash.count >= DEFAULT_MAX_CRASHES
  return severity === 'permanent' || severity === 'recoverable'
}
