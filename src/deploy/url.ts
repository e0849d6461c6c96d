import { loadBalancerAddress } from '../health/kinds/service.js'
import { digList, digNumber, digString } from '../model/json.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import type { RolloutStatus } from '../watch/follower.js'
import type { ResolvedObject } from './members.js'
import type { Session } from './session.js'

export function logUrl(
  { reporter }: Session,
  members: readonly ResolvedObject[],
  outcomes: readonly RolloutStatus[],
): void {
  const live = new Map(outcomes.map((outcome) => [outcome.applied.ref, outcome.live]))
  const url = urlOf(members.flatMap(({ ref: address }) => live.get(address) ?? []))
  if (url) reporter.debug(url, { type: 'url', url })
}

/** Where the deploy can be reached: its first Ingress, or else its first load balancer. */
export function urlOf(objects: readonly KubeObject[]): string | undefined {
  const ofKind = (kind: string): KubeObject[] =>
    objects.filter((object) => groupKindOf(object) === kind)
  const urls = [
    ...ofKind('Ingress.networking.k8s.io').map(ingressUrl),
    ...ofKind('Service').map(serviceUrl),
  ]
  return urls.find(Boolean)
}

function ingressUrl(ingress: KubeObject): string | undefined {
  const named = digList(ingress, 'spec', 'rules')
    .map((rule) => digString(rule, 'host'))
    .find((host) => host && !host.startsWith('*'))
  const host = named ?? loadBalancerAddress(ingress)
  const secured = digList(ingress, 'spec', 'tls').some((tls) => {
    const hosts = digList(tls, 'hosts')
    return (
      hosts.length === 0 || hosts.includes(host) || hosts.includes(host?.replace(/^[^.]*/, '*'))
    )
  })
  return host && `${secured ? 'https' : 'http'}://${bracketed(host)}`
}

function serviceUrl(service: KubeObject): string | undefined {
  const host = loadBalancerAddress(service)
  if (!host) return undefined
  const ports = digList(service, 'spec', 'ports').map((port) => digNumber(port, 'port'))
  if (ports.includes(443)) return `https://${bracketed(host)}`
  return `http://${bracketed(host)}${ports.includes(80) || !ports[0] ? '' : `:${ports[0]}`}`
}

function bracketed(host: string): string {
  return host.includes(':') ? `[${host}]` : host
}
