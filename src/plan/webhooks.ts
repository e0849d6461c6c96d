import { dig, digList, digMap, digString } from '../model/json.js'
import { isRollingWorkload } from '../model/kinds.js'
import { matchesLabels, selectorOf } from '../model/labels.js'
import { isKind, type ResolvedObject } from './plan.js'

/** Whether the object makes the API server call a Service: a webhook configuration or an APIService. */
export function isWebhookConfiguration(object: ResolvedObject): boolean {
  return isKind(
    object,
    'MutatingWebhookConfiguration.admissionregistration.k8s.io',
    'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
    'APIService.apiregistration.k8s.io',
  )
}

export function webhookNamesOf({ manifest }: ResolvedObject): string[] {
  return digList(manifest.object, 'webhooks').flatMap((webhook) => digString(webhook, 'name') ?? [])
}

/** Returns the workloads among `objects` that serve a webhook configuration. Other kinds have none. */
export function webhookBackendsOf(
  configuration: ResolvedObject,
  objects: readonly ResolvedObject[],
): ResolvedObject[] {
  if (!isWebhookConfiguration(configuration)) return []
  const { object } = configuration.manifest
  const serviceReferences = [
    dig(object, 'spec', 'service'),
    ...digList(object, 'webhooks').map((webhook) => dig(webhook, 'clientConfig', 'service')),
  ]
  const isReferenced = ({ ref }: ResolvedObject): boolean =>
    serviceReferences.some(
      (service) =>
        digString(service, 'name') === ref.name &&
        digString(service, 'namespace') === ref.namespace,
    )
  const services = objects.filter((each) => isKind(each, 'Service') && isReferenced(each))
  return objects.filter(
    (each) =>
      isRollingWorkload(each.manifest.object) && services.some((service) => selects(service, each)),
  )
}

function selects(service: ResolvedObject, workload: ResolvedObject): boolean {
  const labels = digMap(workload.manifest.object, 'spec', 'template', 'metadata', 'labels')
  const matches = matchesLabels(selectorOf(service.manifest.object), labels)
  return matches && service.ref.namespace === workload.ref.namespace
}
