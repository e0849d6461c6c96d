import type { LiveObject } from '../../model/object.js'
import type { Finding, Health } from '../core/health.js'
import { conditionOf, EXISTS } from '../core/status.js'

/**
 * An HPA is always ready, and missing metrics are only a warning. Metrics for new pods take about a
 * minute to arrive, and the app runs without them.
 */
export function assessHpa(hpa: LiveObject): Health {
  const { status, reason, message } = conditionOf(hpa, 'ScalingActive') ?? {}
  const noMetrics: Finding = {
    severity: 'transient',
    message: 'it has no metrics, so it will not scale',
    detail: message,
    next: 'check that a metrics server is running, and that the pods set requests for the resources that the HPA measures.',
    subject: hpa,
  }
  const findings = status === 'False' && reason !== 'ScalingDisabled' ? [noMetrics] : []
  return { ...EXISTS, findings }
}
