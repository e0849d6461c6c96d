// Gives a candidate an exact share of an HTTPRoute's requests, and takes it away again.
import { isDeepStrictEqual } from 'node:util'
import { digList, digMap, digNumber, digString, type JsonMap } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import type { CandidateBackend } from '../plan/candidate.js'

export const HTTP_ROUTE = 'HTTPRoute.gateway.networking.k8s.io'

/** Gateway API's limit. */
const MAX_WEIGHT = 1_000_000

/** The `backendRefs` of each of the route's rules. */
export function backendRefsOf(route: KubeObject): unknown[][] {
  return rulesOf(route).map((rule) => digList(rule, 'backendRefs'))
}

/** Whether the route sends requests to the Service of this name in its own namespace. */
export function routesTo(route: KubeObject, service: string): boolean {
  return backendRefsOf(route)
    .flat()
    .some((ref) => serviceNameOf(ref, route) === service && weightOf(ref) > 0)
}

/**
 * Returns the route's rules, with `percent` of each stable Service's requests going to its candidate.
 * At zero, the candidates are gone from them. `original` is `backendRefsOf` the route before any change.
 */
export function rulesWithShare(
  route: KubeObject,
  original: readonly unknown[][],
  backends: readonly CandidateBackend[],
  percent: number,
): JsonMap[] {
  const local = backends.filter(({ ref }) => ref.namespace === route.metadata.namespace)
  const isCandidate = (backendRef: unknown): boolean =>
    local.some(({ ref }) => ref.name === serviceNameOf(backendRef, route))
  const candidateFor = (backendRef: unknown): string | undefined =>
    local.find(({ stableName }) => stableName === serviceNameOf(backendRef, route))?.ref.name

  return rulesOf(route).map((rule, index) => {
    const live = digList(rule, 'backendRefs')
    const stable = live.filter((ref) => !isCandidate(ref))
    // Someone may have edited the route meanwhile, so only weights that this deploy set are replaced.
    const restored =
      stable.length === live.length
        ? live
        : ([original[index] ?? [], ...original].find((refs) => differOnlyInWeight(refs, stable)) ??
          stable)
    const isShared = percent > 0 && restored.some(candidateFor)
    const backendRefs = isShared ? splitWeights(restored, candidateFor, percent) : restored
    return backendRefs === live ? rule : { ...rule, backendRefs }
  })
}

/** Every weight is multiplied by 100, so that the rule's other backends keep their shares. */
function splitWeights(
  refs: readonly unknown[],
  candidateFor: (ref: unknown) => string | undefined,
  percent: number,
): JsonMap[] {
  const scale = Math.min(1, MAX_WEIGHT / 100 / Math.max(...refs.map(weightOf)))
  const withShare = (ref: unknown, share: number): JsonMap => ({
    ...digMap(ref),
    weight: Math.min(MAX_WEIGHT, Math.ceil(weightOf(ref) * share * scale)),
  })
  return refs.flatMap((ref): JsonMap[] => {
    const name = candidateFor(ref)
    if (!name) return [withShare(ref, 100)]
    return [withShare(ref, 100 - percent), { ...withShare(ref, percent), name }]
  })
}

function differOnlyInWeight(a: readonly unknown[], b: readonly unknown[]): boolean {
  const withoutWeight = (ref: unknown): JsonMap => ({ ...digMap(ref), weight: undefined })
  return isDeepStrictEqual(a.map(withoutWeight), b.map(withoutWeight))
}

function rulesOf(route: KubeObject): JsonMap[] {
  return digList(route, 'spec', 'rules').map((rule) => digMap(rule))
}

function weightOf(ref: unknown): number {
  return digNumber(ref, 'weight') ?? 1
}

/** Undefined for another kind of backend, and for another namespace, which would need a ReferenceGrant. */
function serviceNameOf(ref: unknown, { metadata }: KubeObject): string | undefined {
  const isService = !digString(ref, 'group') && (digString(ref, 'kind') ?? 'Service') === 'Service'
  const isLocal = (digString(ref, 'namespace') ?? metadata.namespace) === metadata.namespace
  return isService && isLocal ? digString(ref, 'name') : undefined
}
