import { digList, digString } from '../../model/json.js'
import type { Service } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import type { Health, HealthContext } from '../core/health.js'
import { EXISTS } from '../core/status.js'
import { diagnoseProvisioning } from '../findings/provisioning.js'

/** Returns the first address that a load balancer has assigned to a Service or an Ingress. */
export function loadBalancerAddress(object: KubeObject): string | undefined {
  return digList(object, 'status', 'loadBalancer', 'ingress')
    .map((entry) => digString(entry, 'hostname') ?? digString(entry, 'ip'))
    .find(Boolean)
}

/** A LoadBalancer Service is ready once it has an address. Other types are ready immediately. */
export function assessService(service: Service, context: HealthContext): Health {
  if (service.spec?.type !== 'LoadBalancer') return EXISTS
  const address = loadBalancerAddress(service)
  if (address) return { state: 'Ready', message: `has the address ${address}` }

  const noAddress = diagnoseProvisioning(
    {
      message: 'the load balancer has no address',
      next: "check that the cluster has a load balancer controller, and read that controller's log.",
      subject: service,
    },
    context,
  )
  return { state: 'Progressing', message: 'waiting for an address', findings: [noAddress] }
}
