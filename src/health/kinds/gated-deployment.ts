import type { Deployment, Pod } from '../../model/kinds.js'
import type { Health, HealthContext } from '../core/health.js'
import { countReady } from '../core/status.js'
import { assessDeployment } from './deployment.js'

/**
 * Assesses a candidate whose readiness gate keeps it out of traffic. Its pods are never ready, so
 * they are assessed as if they had no gate.
 */
export function assessGatedDeployment(deployment: Deployment, context: HealthContext): Health {
  const ungatedContext: HealthContext = {
    ...context,
    childrenOf: (owner) =>
      context.childrenOf(owner).map((child) => (child.kind === 'Pod' ? withoutGate(child) : child)),
  }
  const { pods = [] } = assessDeployment(deployment, ungatedContext)
  const status = { ...deployment.status, availableReplicas: countReady(pods) }
  return assessDeployment({ ...deployment, status }, ungatedContext)
}

function withoutGate(pod: Pod): Pod {
  const conditions = (pod.status?.conditions ?? [])
    .filter(({ type }) => type !== 'Ready')
    .flatMap((each) =>
      each.type === 'ContainersReady' ? [each, { ...each, type: 'Ready' }] : each,
    )
  return { ...pod, status: { ...pod.status, conditions } }
}
