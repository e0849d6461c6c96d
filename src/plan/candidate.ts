// What a canary or blue-green deploy adds to the cluster, and which existing objects it redirects.
// All of it is known before the first write and holds no Secret values, so it can be stored, and a
// later run can promote or withdraw the candidates from it alone.
import { type ResourceRef, toObjectRef } from '../cluster/api.js'
import { type ObjectId, objectIdOf } from '../model/object.js'
import type { Plan, ResolvedObject } from './plan.js'

/** How long proxies and gateways are given to notice that traffic has moved. */
export const DRAIN_SECONDS = 5

/** The candidates of one deploy. They get traffic, and are promoted or withdrawn, together. */
export interface CandidateSet {
  /** Random, and part of the name of every object that is created for the set. */
  id: string
  strategy: 'canary' | 'blue-green'
  candidates: Candidate[]
  /** The copies of changed ConfigMaps and Secrets. */
  copies: ResourceRef[]
  /** Objects such as Jobs that run before the candidates start, and must not run again at promotion. */
  ranOnce: ObjectId[]
}

/** A second Deployment that runs the new version beside the stable one. */
export interface Candidate {
  ref: ResourceRef
  stable: ResourceRef
  /**
   * How it gets traffic: by joining the stable pods behind their Services, by the weights of
   * HTTPRoutes, or by switching the Services' selectors to it.
   */
  traffic: 'pods' | 'route' | 'switch'
  /** The Services whose selectors are narrowed, to the stable pods or to the candidate's. */
  services: ResourceRef[]
  routes: WeightedRoute[]
  /** Services that select only the candidate, for routes to point at. */
  backends: CandidateBackend[]
  /** A Service sends requests to its pods even while they are not ready. */
  servesUnready?: boolean
}

export interface WeightedRoute {
  ref: ResourceRef
  /** The `backendRefs` of each rule, before any weight was changed. */
  originalBackends: unknown[][]
}

export interface CandidateBackend {
  ref: ResourceRef
  /** The name of the Service whose requests it takes a share of. */
  stableName: string
}

/** A set, and what only the run that starts it needs to know. It holds Secret values, and is never stored. */
export interface CandidatePlan {
  set: CandidateSet
  candidates: PlannedCandidate[]
  copies: ResolvedObject[]
  /** The deploy's plan, in which the Jobs that run before the candidates read the copies. */
  plan: Plan
  /** The first stage that has a candidate. */
  stage: number
  /** The changes to apply before the candidates start. */
  earlyIds: ObjectId[]
}

export interface PlannedCandidate {
  candidate: Candidate
  deployment: ResolvedObject
  backendServices: ResolvedObject[]
  /** The stable Deployment's replica count in the cluster, which an autoscaler may have set. */
  liveReplicas: number
  /** An `http` or `run` check calls its pods. */
  isChecked: boolean
  /** A Service sends requests to its pods as soon as they are ready. */
  isExposed: boolean
}

/** A blue-green candidate does too if it has no Service: a queue's worker works beside the stable pods. */
export function sharesByPodCount({ traffic, services }: Candidate): boolean {
  return traffic === 'pods' || services.length === 0
}

/** In whole percent. A share that is not zero is never rounded to zero. */
export function shareOfPods(pods: number, stablePods: number): number {
  return pods === 0 ? 0 : Math.max(1, Math.round((100 * pods) / (pods + stablePods)))
}

export function idOfRef(ref: ResourceRef): ObjectId {
  return objectIdOf(toObjectRef(ref))
}

/** The objects that can be deleted at any moment, because no Service or route depends on them alone. */
export function expiringObjectsOf({ candidates, copies }: CandidateSet): ResourceRef[] {
  const expiring = candidates.filter(({ traffic }) => traffic === 'pods').map(({ ref }) => ref)
  return expiring.length === candidates.length ? [...expiring, ...copies] : expiring
}
