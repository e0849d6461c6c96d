import type { HttpCheck } from '../core/check.js'
import type { Sample } from '../core/sample.js'
import { NoResponseError, PORT_CLOSED } from '../io/http-request.js'
import {
  chooseBackend,
  REPLACED,
  type SampleContext,
  send,
  toUnknownSample,
  wasReplaced,
} from '../targets/request.js'
import type { ResolvedCheck } from '../targets/target.js'
import { assessResponse } from './http-response.js'

/** Takes one sample of an `http` check. `turn` chooses the pod. */
export async function sampleHttp(
  context: SampleContext,
  check: ResolvedCheck<HttpCheck>,
  turn: number,
): Promise<Sample> {
  try {
    const backend = await chooseBackend(context, check.target, turn)
    const request = { ...check, url: new URL(check.url) }
    const sample = await send(context, request, backend, check.timeout).then(
      (response) => assessResponse(check, response),
      toSampleWithoutResponse,
    )
    if (!backend) return sample
    const isFailureOfReplacedPod =
      sample.outcome === 'fail' && (await wasReplaced(context, [backend]))
    return { ...(isFailureOfReplacedPod ? REPLACED : sample), ...backend }
  } catch (error) {
    return toUnknownSample(error)
  }
}

function toSampleWithoutResponse(error: unknown): Sample {
  if (!(error instanceof NoResponseError)) throw error
  const summary = `no response (${error.message})`
  // A new DNS record takes time to spread, and says nothing about the new version.
  if (error.code === 'ENOTFOUND' || error.code === 'EAI_AGAIN') {
    return { outcome: 'unknown', summary, next: 'check that the runner can resolve the host.' }
  }
  const next =
    error.code === PORT_CLOSED
      ? "check the Service's targetPort, and that the app listens on all addresses, because port-forward connects to the pod's loopback."
      : undefined
  return { outcome: 'fail', summary, next }
}
