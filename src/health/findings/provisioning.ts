import type { Finding, HealthContext } from '../core/health.js'
import { findLatestEvent } from '../core/status.js'

/**
 * Builds the finding for an object that is waiting for a controller to provision something, such as
 * a volume or a load balancer. These controllers report errors only as Warning events, so the wait
 * is normal unless there is such an event.
 */
export function diagnoseProvisioning(
  finding: Pick<Finding, 'subject' | 'message' | 'next'>,
  context: HealthContext,
): Finding {
  const events = context.eventsOf(finding.subject)
  const warning = findLatestEvent(events, ({ type }) => type === 'Warning')
  return { ...finding, severity: warning ? 'transient' : 'waiting', detail: warning?.message }
}
