import type { LiveObject } from '../../model/object.js'
import type { Finding, Health } from '../core/health.js'
import { conditionOf, EXISTS } from '../core/status.js'

/** Never waited for: metrics of new pods take a minute to come, and the app runs without them. */
export function autoscalerHealth(autoscaler: LiveObject): Health {
  const { status, reason, message } = conditionOf(autoscaler, 'ScalingActive') ?? {}
  const blind: Finding = {
    severity: 'transient',
    message: 'it has no metrics, so it will not scale',
    detail: message,
    next: 'check that a metrics server is running, and that the pods request what is measured.',
    subject: autoscaler,
  }
  const findings = status === 'False' && reason !== 'ScalingDisabled' ? [blind] : []
  return { ...EXISTS, findings }
}
