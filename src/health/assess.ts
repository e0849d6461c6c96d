import { CRD, isCustomResource } from '../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../model/object.js'
import { builtInHealth, takesTime } from './built-in.js'
import { judgeByRules, assessCustomResource, type HealthRules } from './custom/assess.js'
import type { CustomResourceStatus } from './custom/status.js'
import { descendantsOf } from './descendants.js'
import type { Finding, Health, HealthContext } from './core/health.js'

/** A CRD's rules are for its instances, where those have none of their own. */
export function rulesFor(object: KubeObject, crd?: KubeObject): HealthRules {
  if (groupKindOf(object) === CRD) return {}
  const annotations = { ...crd?.metadata.annotations, ...object.metadata.annotations }
  return {
    readyWhen: annotations['kube-rollout/ready-when'],
    failedWhen: annotations['kube-rollout/failed-when'],
  }
}

export function needsWatching(object: KubeObject, { readyWhen, failedWhen }: HealthRules): boolean {
  return isCustomResource(object) || takesTime(object) || (readyWhen ?? failedWhen) !== undefined
}

/** One look at an object and at what it owns. */
export function assess(object: LiveObject, rules: HealthRules, around: HealthContext): Health {
  if (isCustomResource(object)) {
    const own = healthOf(object, assessCustomResource(object, rules))
    if (own.state !== 'Progressing') return own
    const { findings, ready } = descendantsOf(object, around)
    return {
      ...own,
      findings: [...findings, ...(own.findings ?? [])],
      progress: [...(own.progress ?? []), ready],
    }
  }
  const health = builtInHealth(object, around)
  const reading = judgeByRules(object, rules)
  if (!reading) return health
  const ruled = healthOf(object, reading)
  const findings = [...(ruled.findings ?? []), ...(health.findings ?? [])]
  return { ...health, ...ruled, findings, progress: health.progress, desiredPods: undefined }
}

function healthOf(object: LiveObject, reading: CustomResourceStatus): Health {
  const { state, message, terminal, brokenRule, progress } = reading
  if (brokenRule) {
    const broken: Finding = {
      severity: 'transient',
      message: `its ${brokenRule} rule cannot be evaluated`,
      detail: message,
      next: 'correct the rule. `kube-rollout status` tries it on a saved object.',
      subject: object,
      path: ['metadata', 'annotations', `kube-rollout/${brokenRule}`],
    }
    return { state: 'Progressing', message, progress, findings: [broken] }
  }
  if (state !== 'Failed') return { state, message, progress }
  const failure: Finding = {
    severity: terminal ? 'permanent' : 'recoverable',
    reason: 'ResourceFailed',
    message: 'it reports a failure',
    detail: message,
    next: "read its status and events, and its operator's log.",
    subject: object,
  }
  return { state: 'Progressing', message, progress, findings: [failure] }
}
