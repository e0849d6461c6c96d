import { digList, digString } from '../../model/json.js'
import type { Service } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import type { Finding, Health, HealthContext } from '../core/health.js'
import { EXISTS, latest } from '../core/status.js'

/** The first address that a load balancer has given a Service or an Ingress. */
export function loadBalancerAddress(object: KubeObject): string | undefined {
  return digList(object, 'status', 'loadBalancer', 'ingress')
    .map((entry) => digString(entry, 'hostname') ?? digString(entry, 'ip'))
    .find(Boolean)
}

export function serviceHealth(service: Service, around: HealthContext): Health {
  if (service.spec?.type !== 'LoadBalancer') return EXISTS
  const address = loadBalancerAddress(service)
  if (address) return { state: 'Ready', message: `at ${address}` }

  const trouble = latest(around.eventsOf(service), ({ type }) => type === 'Warning')
  const pending: Finding = {
    severity: trouble ? 'transient' : 'waiting',
    message: 'its load balancer has no address',
    detail: trouble?.message,
    next: "check that the cluster has a load balancer controller, and read that controller's log.",
    subject: service,
  }
  return { state: 'Progressing', message: 'waiting for an address', findings: [pending] }
}
