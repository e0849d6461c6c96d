// The `url` output: where the deployed app can be reached.
import type { Reporter } from '../events/reporter.js'
import { loadBalancerAddress } from '../health/kinds/service.js'
import { digList, digNumber, digString } from '../model/json.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import type { ResolvedObject } from '../plan/plan.js'
import type { RolloutStatus } from '../watch/core/rollout-status.js'

/** `objects` give the order of preference, which is that of the manifests. */
export function reportUrl(
  reporter: Reporter,
  objects: readonly ResolvedObject[],
  statuses: readonly RolloutStatus[],
): void {
  const liveById = new Map(statuses.map(({ applied, live }) => [applied.id, live]))
  const url = urlOf(objects.flatMap(({ id }) => liveById.get(id) ?? []))
  if (url) reporter.emit({ type: 'url', note: { message: url }, url })
}

/** Returns the URL of the first Ingress that has one, or else of the first LoadBalancer Service. */
export function urlOf(objects: readonly KubeObject[]): string | undefined {
  const ofKind = (groupKind: string): KubeObject[] =>
    objects.filter((object) => groupKindOf(object) === groupKind)
  return [
    ...ofKind('Ingress.networking.k8s.io').map(ingressUrl),
    ...ofKind('Service').map(serviceUrl),
  ].find(Boolean)
}

function ingressUrl(ingress: KubeObject): string | undefined {
  const ruleHost = digList(ingress, 'spec', 'rules')
    .map((rule) => digString(rule, 'host'))
    .find((host) => host && !host.startsWith('*'))
  const host = ruleHost ?? loadBalancerAddress(ingress)
  if (!host) return undefined
  const wildcard = host.replace(/^[^.]*/, '*')
  const hasTls = digList(ingress, 'spec', 'tls').some((tls) => {
    const hosts = digList(tls, 'hosts')
    return hosts.length === 0 || hosts.includes(host) || hosts.includes(wildcard)
  })
  return `${hasTls ? 'https' : 'http'}://${bracketIpv6(host)}`
}

function serviceUrl(service: KubeObject): string | undefined {
  const host = loadBalancerAddress(service)
  if (!host) return undefined
  const ports = digList(service, 'spec', 'ports').map((port) => digNumber(port, 'port'))
  if (ports.includes(443)) return `https://${bracketIpv6(host)}`
  return `http://${bracketIpv6(host)}${ports.includes(80) || !ports[0] ? '' : `:${ports[0]}`}`
}

function bracketIpv6(host: string): string {
  return host.includes(':') ? `[${host}]` : host
}
