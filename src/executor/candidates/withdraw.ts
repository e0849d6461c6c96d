// Takes candidates out of traffic and removes them. It decides from the live objects alone, so it
// serves after a failure, a cancel, a promotion and a killed run, and can itself be interrupted.
// After each of its writes, every Service and route still leads to ready pods.
import { once } from 'node:events'
import { replicasOf } from '../../apply/replicas.js'
import { scalePatchOf } from '../../candidates/objects.js'
import { findStableHash } from '../../candidates/services.js'
import { type Api, toObjectRef } from '../../cluster/api.js'
import { ignoreCodes } from '../../cluster/api-error.js'
import { PODS } from '../../cluster/resource.js'
import type { Reporter } from '../../events/reporter.js'
import { isPodFinished } from '../../health/core/status.js'
import { CANDIDATE_LABEL, hasNoTrafficGate } from '../../model/candidate.js'
import type { Clock } from '../../model/clock.js'
import type { Pod } from '../../model/kinds.js'
import { type Candidate, type CandidateSet, DRAIN_SECONDS } from '../../plan/candidate.js'
import { createCleanUpScope } from '../steps/clean-up-scope.js'
import { narrowServices, setRouteShares } from './traffic.js'

export interface WithdrawContext {
  api: Api
  clock: Clock
  reporter: Reporter
}

export interface WithdrawOptions {
  /** Leaves one pod of each candidate running for inspection, out of traffic, and deletes nothing. */
  keep?: boolean
  /** Aborts when the run is cancelled, which leaves less time to wait for gateways and controllers. */
  cancelled?: AbortSignal
}

const DRAIN_MS = { normal: DRAIN_SECONDS * 1000, afterCancel: 500 }
// If the controllers take longer, a Service that stays pinned is the greater risk.
const POD_WAIT_MS = { normal: 20_000, afterCancel: 500 }
const POD_POLL_MS = 100

/** Returns false if none of the candidates existed. */
export async function withdrawCandidates(
  context: WithdrawContext,
  set: CandidateSet,
  { keep = false, cancelled = context.api.signal }: WithdrawOptions = {},
): Promise<boolean> {
  const { api, clock } = context
  // A gateway fails the requests that it still sends to a Service with no endpoints.
  const routesDrained = setRouteShares(api, set, 0).then(async (hasChanged) => {
    if (hasChanged) await once(createCleanUpScope(clock, cancelled, DRAIN_MS).signal, 'abort')
  })
  const [, ...existed] = await allEnded([
    routesDrained,
    ...set.candidates.map(async (candidate) => {
      await (candidate.traffic === 'route' ? routesDrained : switchBack(api, candidate))
      return withdrawCandidate(context, candidate, { keep, cancelled })
    }),
  ])
  if (!keep) await Promise.all(set.copies.map((ref) => api.delete(ref)))
  return existed.includes(true)
}

/** During a rollout of the stable Deployment, the Service selects all versions instead. */
async function switchBack(api: Api, candidate: Candidate): Promise<void> {
  if (candidate.traffic !== 'switch' || candidate.services.length === 0) return
  const hash = await findStableHash(api, candidate.stable)
  await narrowServices(api, candidate, { hash }, (current) => current.candidate !== undefined)
}

async function withdrawCandidate(
  context: WithdrawContext,
  candidate: Candidate,
  { keep, cancelled }: Required<WithdrawOptions>,
): Promise<boolean> {
  const { api, reporter } = context
  const { ref, services, backends, servesUnready } = candidate
  const live = await api.get(ref)
  const keepsPod = keep && !servesUnready && replicasOf(live) !== 0
  if (live) {
    // This stops the pods sooner than a delete, which waits for the garbage collector.
    const patch = keepsPod ? scalePatchOf(live, 1, true) : { spec: { replicas: 0 } }
    await api.patch(ref, patch).catch(ignoreCodes(404))
  }
  if (services.length > 0) {
    await waitUntilNoPodServes(context, candidate, cancelled)
    await narrowServices(api, candidate, {})
  }
  if (keep) return live !== undefined

  await Promise.all(
    [ref, ...backends.map((backend) => backend.ref)].map((each) => api.delete(each)),
  )
  if (live) reporter.emit({ type: 'candidate-removed', object: toObjectRef(ref) })
  return live !== undefined
}

/** Unpinning a Service before this would send requests to the candidate. */
async function waitUntilNoPodServes(
  { api, clock }: WithdrawContext,
  { ref }: Candidate,
  cancelled: AbortSignal,
): Promise<void> {
  const labelSelector = `${CANDIDATE_LABEL}=${ref.name}`
  const query = { resource: PODS, namespace: ref.namespace, labelSelector }
  const mayServe = (pod: Pod): boolean =>
    !pod.metadata.deletionTimestamp && !isPodFinished(pod) && !hasNoTrafficGate(pod.spec)
  const limit = createCleanUpScope(clock, cancelled, POD_WAIT_MS)
  const { signal } = limit
  try {
    while ((await api.withSignal(signal).list(query, mayServe)).items.length > 0) {
      await clock.sleep(POD_POLL_MS, signal)
    }
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    limit.abort()
  }
}

/** Like `Promise.all`, but one candidate's error does not leave another half withdrawn. */
async function allEnded(work: readonly Promise<unknown>[]): Promise<unknown[]> {
  await Promise.allSettled(work)
  return Promise.all(work)
}
