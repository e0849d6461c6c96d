// Some load balancers send requests straight to pods, and register new ones only seconds after they
// join a Service. Switching a selector leaves them with no target in between.
import { dig, digList, digString } from '../model/json.js'
import type { KubeObject } from '../model/object.js'

const ALB_TARGET_TYPE = 'alb.ingress.kubernetes.io/target-type'
const AWS_PREFIX = 'service.beta.kubernetes.io/aws-load-balancer'

/** Names the load balancer that drops requests when the live Service is switched, if there is one. */
export function findSlowLoadBalancer(
  service: KubeObject,
  manifests: readonly KubeObject[],
): string | undefined {
  const { name, namespace, annotations: live = {} } = service.metadata
  const local = manifests.filter(({ metadata }) => metadata.namespace === namespace)
  const ofKind = (kind: string): KubeObject[] => local.filter((object) => object.kind === kind)
  const written = ofKind('Service').find(({ metadata }) => metadata.name === name)?.metadata
    .annotations
  const annotations = { ...live, ...written }

  // GKE adds the `neg` annotation to every Service, so only the manifest's shows an intent.
  if (written?.['cloud.google.com/neg'] ?? live['cloud.google.com/neg-status']) {
    return 'a GKE network endpoint group'
  }
  const hasIpTargets = [
    annotations[ALB_TARGET_TYPE],
    annotations[`${AWS_PREFIX}-nlb-target-type`],
    annotations[`${AWS_PREFIX}-type`]?.replace('nlb-', ''),
    ...ofKind('Ingress')
      .filter((ingress) => backendsOf(ingress).includes(name))
      .map(({ metadata }) => metadata.annotations?.[ALB_TARGET_TYPE]),
    ...ofKind('TargetGroupBinding')
      .filter((binding) => dig(binding, 'spec', 'serviceRef', 'name') === name)
      .map((binding) => dig(binding, 'spec', 'targetType')),
  ].includes('ip')
  return hasIpTargets ? 'an AWS load balancer with IP targets' : undefined
}

function backendsOf(ingress: KubeObject): (string | undefined)[] {
  const paths = digList(ingress, 'spec', 'rules').flatMap((rule) => digList(rule, 'http', 'paths'))
  return [dig(ingress, 'spec', 'defaultBackend'), ...paths.map((path) => dig(path, 'backend'))].map(
    (backend) => digString(backend, 'service', 'name'),
  )
}
