// The entry point for assessing health. An assessment is a pure function of the objects at one
// moment. Everything that depends on time, such as deadlines and grace periods, is in src/watch.

import { CRD, isCustomResource } from '../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../model/object.js'
import { assessBuiltIn, hasReadinessToWaitFor } from './built-in.js'
import type { Finding, Health, HealthContext } from './core/health.js'
import { assessByRules, assessCustomResource, type HealthRules } from './custom/assess.js'
import { assessEarlierFlinkFailure } from './custom/flink.js'
import { excludesStatus, schemaOf } from './custom/plain-config.js'
import type { CustomResourceStatus } from './custom/status.js'
import { assessDescendants } from './descendants.js'

/**
 * Reads an object's `ready-when` and `failed-when` annotations, falling back to those on its CRD.
 * The rules on a CRD are meant for its instances, so they never apply to the CRD itself.
 */
export function readHealthRules(object: KubeObject, crd?: KubeObject): HealthRules {
  if (groupKindOf(object) === CRD) return {}
  const annotations = { ...crd?.metadata.annotations, ...object.metadata.annotations }
  return {
    readyWhen: annotations['kube-rollout/ready-when'],
    failedWhen: annotations['kube-rollout/failed-when'],
    ...(excludesStatus(schemaOf(crd, object)) && { isPlainConfig: true }),
  }
}

/** Whether there is anything to wait for after the object has been applied. */
export function needsWatching(object: KubeObject, rules: HealthRules): boolean {
  if ((rules.readyWhen ?? rules.failedWhen) !== undefined) return true
  return isCustomResource(object) ? !rules.isPlainConfig : hasReadinessToWaitFor(object)
}

/** Assesses the current health of an object of any kind, including the objects that it owns. */
export function assess(object: LiveObject, rules: HealthRules, context: HealthContext): Health {
  if (isCustomResource(object)) {
    const earlierFailure = assessEarlierFlinkFailure(object, context)
    if (earlierFailure && !assessByRules(object, rules)) return earlierFailure
    const ownHealth = toHealth(object, assessCustomResource(object, rules))
    if (ownHealth.state !== 'Progressing') return ownHealth
    const { findings, newReadyCount } = assessDescendants(object, context)
    return {
      ...ownHealth,
      findings: [...findings, ...(ownHealth.findings ?? [])],
      progress: [...(ownHealth.progress ?? []), newReadyCount],
    }
  }
  const health = assessBuiltIn(object, context)
  const statusByRules = assessByRules(object, rules)
  if (!statusByRules) return health
  // The user's rules decide the state. The built-in check still supplies findings and progress.
  const healthByRules = toHealth(object, statusByRules)
  return {
    ...health,
    ...healthByRules,
    findings: [...(healthByRules.findings ?? []), ...(health.findings ?? [])],
    progress: health.progress,
    desiredPods: undefined,
    fallback: undefined,
  }
}

/** A failure becomes a finding, because the watcher decides when a finding fails the object. */
function toHealth(object: LiveObject, status: CustomResourceStatus): Health {
  const { state, message, terminal, brokenRule, progress } = status
  if (brokenRule) {
    const ruleError: Finding = {
      severity: 'transient',
      message: `its ${brokenRule} rule cannot be evaluated`,
      detail: message,
      next: 'correct the rule. You can test it on a saved object with `kube-rollout status`.',
      subject: object,
      path: ['metadata', 'annotations', `kube-rollout/${brokenRule}`],
    }
    return { state: 'Progressing', message, progress, findings: [ruleError] }
  }
  if (state !== 'Failed') return { state, message, progress }
  const failure: Finding = {
    severity: terminal ? 'permanent' : 'recoverable',
    reason: 'ResourceFailed',
    message: 'it reports a failure',
    detail: message,
    next: "read the object's status and events, and its operator's log.",
    subject: object,
  }
  return { state: 'Progressing', message, progress, findings: [failure] }
}
