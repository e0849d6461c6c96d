// Decides how one candidate gets its traffic.
import { toObjectRef } from '../cluster/api.js'
import { SERVICES } from '../cluster/resource.js'
import type { Service } from '../model/kinds.js'
import { type Note, type Problem, ProblemError } from '../model/problem.js'
import { formatList } from '../model/text.js'
import type { Candidate, CandidateSet } from '../plan/candidate.js'
import { type Change, isKind, locationOf } from '../plan/plan.js'
import { findSlowLoadBalancer } from './load-balancers.js'
import { refusal } from './refusals.js'
import { backendRefsOf, HTTP_ROUTE, routesTo } from './routes.js'

/** The live Services that select a candidate's pods. */
export interface SelectingServices {
  /** They select no other workload, so their selectors can be narrowed. */
  exclusive: Service[]
  shared: Service[]
}

export interface TrafficPlan extends Pick<
  Candidate,
  'traffic' | 'services' | 'routes' | 'servesUnready'
> {
  /** The Services that need a counterpart for the candidate, because a route points at them. */
  routed: Service[]
  /** A ready pod of the candidate gets requests even before traffic is shifted. */
  isExposed: boolean
  warnings: Note[]
}

/** Throws if the strategy cannot work for this Deployment. */
export function planTraffic(
  strategy: CandidateSet['strategy'],
  update: Change,
  services: SelectingServices,
  changes: readonly Change[],
): TrafficPlan {
  const { exclusive, shared } = services
  const { namespace } = update.ref
  const routes = changes.flatMap((change) => {
    const { ref, before } = change
    const isRoute = isKind(change, HTTP_ROUTE) && ref.namespace === namespace
    if (strategy !== 'canary' || !isRoute || !before) return []
    const targets = exclusive.filter(({ metadata }) => routesTo(before, metadata.name))
    return targets.length > 0 ? { ref, originalBackends: backendRefsOf(before), targets } : []
  })
  const traffic = strategy === 'blue-green' ? 'switch' : routes.length > 0 ? 'route' : 'pods'
  if (traffic === 'switch' && exclusive.length === 0 && shared.length > 0) {
    throw new ProblemError(noServiceToSwitch(update, shared))
  }
  // The readiness gate keeps a canary out of every other Service, without a write to any.
  const narrowed = traffic === 'pods' ? exclusive.filter(servesUnready) : exclusive
  return {
    traffic,
    services: narrowed.map(({ metadata: { name } }) => ({ resource: SERVICES, namespace, name })),
    routes: routes.map(({ targets, ...route }) => route),
    routed: [...new Set(routes.flatMap(({ targets }) => targets))],
    servesUnready: [...exclusive, ...shared].some(servesUnready),
    isExposed: traffic === 'pods' || shared.length > 0,
    warnings: [
      ...sharedServiceWarnings(update, traffic === 'pods' ? shared.filter(servesUnready) : shared),
      ...(traffic === 'switch' ? loadBalancerWarnings(exclusive, changes) : []),
    ],
  }
}

function servesUnready({ spec }: Service): boolean {
  return spec?.publishNotReadyAddresses === true
}

function noServiceToSwitch(update: Change, shared: readonly Service[]): Problem {
  const cause = `Service ${namesOf(shared)} also selects other pods, which a switch would cut off`
  return refusal(update, cause, undefined, 'use strategy canary')
}

function sharedServiceWarnings(update: Change, shared: readonly Service[]): Note[] {
  if (shared.length === 0) return []
  const message = `Service ${namesOf(shared)} also selects other pods, so the candidate gets its requests before the first step`
  return [{ ...locationOf(update), message }]
}

function loadBalancerWarnings(services: readonly Service[], changes: readonly Change[]): Note[] {
  const manifests = changes.map(({ desired }) => desired)
  return services.flatMap((service) => {
    const loadBalancer = findSlowLoadBalancer(service, manifests)
    if (!loadBalancer) return []
    const { name, namespace = '' } = service.metadata
    const change = changes.find(({ before }) => before?.metadata.uid === service.metadata.uid)
    return {
      object: toObjectRef({ resource: SERVICES, namespace, name }),
      position: change && locationOf(change).position,
      message: `it is behind ${loadBalancer}, which drops requests when a Service's selector is switched`,
      next: 'use strategy canary, which switches no selector.',
    }
  })
}

function namesOf(services: readonly Service[]): string {
  return formatList(services.map(({ metadata }) => metadata.name))
}
