// Sends one check's request to its target, and turns a missing response into a sample.
import type { Api } from '../../cluster/api.js'
import { ApiError } from '../../cluster/api-error.js'
import { TunnelError } from '../../cluster/port-forward.js'
import type { Reporter } from '../../events/reporter.js'
import { withTimeLimit } from '../../model/abort.js'
import type { Clock } from '../../model/clock.js'
import type { Host } from '../../model/host.js'
import { type Sample, UnreachableError } from '../core/sample.js'
import { type CheckRequest, type CheckResponse, sendCheckRequest } from '../io/http-request.js'
import { type Backend, connectTo, findBackends, hasGone } from './backends.js'
import type { StepRollouts } from './new-pods.js'
import type { CheckTarget } from './target.js'

/** What taking a sample needs. Aborting the signal of `api` ends it. */
export interface SampleContext {
  api: Api
  clock: Clock
  host: Host
  reporter: Reporter
  /** Returns the latest state each time. Missing outside a step, when no pod is new. */
  rollouts?: () => StepRollouts
}

export const MAX_BODY_MIB = 4

// Requests to the API server are retried for minutes, which would hold up the sampling.
const LOOKUP_TIMEOUT_MS = 10_000

export const REPLACED: Sample = { outcome: 'unknown', summary: 'the pod was replaced meanwhile' }

/** Returns the pod whose turn it is, or undefined for a target that is called from the runner. */
export async function chooseBackend(
  context: SampleContext,
  target: CheckTarget,
  turn: number,
): Promise<Backend | undefined> {
  if (target.type === 'runner') return undefined
  const backends = await lookUp(context, (api) => findBackends(api, target, context.rollouts?.()))
  return backends[turn % backends.length]
}

export function send(
  { api, clock, host, reporter }: SampleContext,
  request: CheckRequest,
  backend: Backend | undefined,
  timeoutMs: number,
): Promise<CheckResponse> {
  return sendCheckRequest(request, {
    connect: backend && ((signal) => connectTo(api, backend, signal)),
    env: host.env,
    redactor: reporter.redactor,
    clock,
    signal: api.signal,
    timeoutMs,
    maxBodyBytes: MAX_BODY_MIB * 2 ** 20,
  })
}

/** A pod that is stopping fails requests whatever its version, so its failures do not count. */
export async function wasReplaced(
  context: SampleContext,
  backends: readonly Backend[],
): Promise<boolean> {
  const pods = new Map(backends.map(({ pod }) => [pod.metadata.uid, pod]))
  const gone = await lookUp(context, (api) =>
    Promise.all([...pods.values()].map((pod) => hasGone(api, pod))),
  )
  return gone.includes(true)
}

/** Rethrows any error that is not about reaching the target. */
export function toUnknownSample(error: unknown): Sample {
  if (error instanceof UnreachableError) {
    return { outcome: 'unknown', summary: error.message, next: error.fix }
  }
  if (!(error instanceof TunnelError || error instanceof ApiError)) throw error
  const next =
    'check that the runner can reach the address. A Service is reached through a port-forward.'
  return { outcome: 'unknown', summary: error.message, next }
}

function lookUp<T>({ api, clock }: SampleContext, read: (api: Api) => Promise<T>): Promise<T> {
  const expired = (): Error => new UnreachableError('the API server did not respond')
  const limit = { clock, milliseconds: LOOKUP_TIMEOUT_MS, parent: api.signal, expired }
  return withTimeLimit(limit, (signal) => read(api.withSignal(signal)))
}
