import type { KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { eventTime, findLatestEvent } from '../core/status.js'

type PullFailureCause = Pick<Symptom, 'severity' | 'message' | 'next'>

const MALFORMED_NAME: PullFailureCause = {
  severity: 'permanent',
  message: 'image name is malformed',
  next: 'correct the name: it must be in lower case, and any variable in it must have been substituted.',
}

const TRANSIENT_PULL_ERROR: PullFailureCause = {
  severity: 'transient',
  message: 'image cannot be pulled for now',
  next: 'check that the registry is up, and that the nodes can reach it.',
}

// The first match wins. "Denied" comes before "not found", because Docker Hub's access error also
// says "does not exist", and a denied pull can succeed once the pull secret is fixed.
const CAUSE_PATTERNS: [RegExp, PullFailureCause][] = [
  [
    /\b(429|5\d\d) [A-Z]|status(?: code)?:? (429|5\d\d)\b|[Tt]oo ?[Mm]any ?[Rr]equests/,
    TRANSIENT_PULL_ERROR,
  ],
  // Network errors come before "denied", because they too can be wrapped in "failed to authorize".
  [
    /timeout|deadline exceeded|connection (refused|reset)|no such host|\bEOF\b/,
    TRANSIENT_PULL_ERROR,
  ],
  // The container runtime also says "not found" when data is missing from its own local storage.
  [
    /content digest|content store|snapshot|\blease\b/,
    { ...TRANSIENT_PULL_ERROR, next: "check the node's container runtime, and its disk." },
  ],
  [
    /\b40[13] [A-Z]|denied|unauthori[sz]ed|forbidden|auth(orization|entication) (failed|required)|no basic auth|failed to authorize/i,
    {
      severity: 'recoverable',
      message: 'image pull was denied',
      next: "check the repository's name, and that the pod has an image pull secret with access to it.",
    },
  ],
  [
    /no match for platform|no matching manifest/,
    {
      // In a cluster with mixed architectures, pods on other nodes need time to become ready.
      severity: 'recoverable',
      message: "image is not built for the node's platform",
      next: "build the image for the nodes' architecture, or schedule the pods on nodes that match the image.",
    },
  ],
  [
    /: not found|code = NotFound|manifest unknown|name unknown|\b404 Not Found/i,
    {
      severity: 'permanent',
      message: 'image not found',
      next: 'check that the build pushed this tag before the deploy ran.',
    },
  ],
  [/invalid reference format/, MALFORMED_NAME],
]

const PULL_POLICY_NEVER: PullFailureCause = {
  severity: 'recoverable',
  message: 'image is not on the node, and imagePullPolicy is Never',
  next: 'load the image onto the nodes, or change imagePullPolicy.',
}

/** The reasons that a container waits with until the kubelet reports on an attempt to start it. */
export const INITIAL_WAITING_REASONS = ['ContainerCreating', 'PodInitializing']

const PULL_FAILURE_REASONS = [
  'ErrImagePull',
  'ImagePullBackOff',
  'InvalidImageName',
  'ErrImageNeverPull',
  'RegistryUnavailable',
  'ImageInspectError',
]

/** Finds a failed image pull, from a container's waiting reason and message and from its events. */
export function diagnoseImagePull(
  image: string,
  reason: string,
  waitingMessage: string,
  events: readonly KubeEvent[],
): Symptom | undefined {
  const findPullEvent = (prefix: string): KubeEvent | undefined =>
    findLatestEvent(events, ({ message = '' }) => message.startsWith(`${prefix} image "${image}"`))
  const failedEvent = findPullEvent('Failed to pull')
  const pullingEvent = findPullEvent('Pulling')
  const fromEvent = failedEvent && classifyPullError(image, reason, failedEvent.message ?? '')
  // The event appears immediately, but the status changes only on the kubelet's next sync.
  if (INITIAL_WAITING_REASONS.includes(reason)) {
    return fromEvent?.severity === 'permanent' ? fromEvent : undefined
  }
  if (!PULL_FAILURE_REASONS.includes(reason)) return undefined

  const fromStatus = classifyPullError(image, reason, waitingMessage)
  // The status keeps showing the last error while the next pull is in progress.
  const retrying = failedEvent && pullingEvent && eventTime(pullingEvent) > eventTime(failedEvent)
  return { ...(fromStatus.lacksDetail && fromEvent ? fromEvent : fromStatus), retrying }
}

/** Classifies the container runtime's error for a failed pull. An unknown error is transient. */
export function classifyPullError(image: string, reason: string, error: string): Symptom {
  // Remove image names and URLs before matching, because a tag can contain a word like "denied".
  const errorWithoutNames = error
    .replace(/"[^"]*"|https?:\/\/\S*[^\s:]/g, '')
    .replace(/\S+[:@][^\s:]+/g, '')
  const cause =
    { InvalidImageName: MALFORMED_NAME, ErrImageNeverPull: PULL_POLICY_NEVER }[reason] ??
    CAUSE_PATTERNS.find(([pattern]) => pattern.test(errorWithoutNames))?.[1]
  const innerError = unwrapPullError(error)
  return {
    ...(cause ?? TRANSIENT_PULL_ERROR),
    reason: 'ImagePullFailed',
    detail: innerError.includes(image) ? innerError : `${image}: ${innerError}`,
    fields: [['image']],
    lacksDetail: /^Back-off pulling image "[^"]*"$/.test(error),
    backingOff: reason === 'ImagePullBackOff',
  }
}

/**
 * Removes the prefixes that each layer of the runtime adds, most of which repeat the image
 * name.
 */
function unwrapPullError(error: string): string {
  const prefixes =
    /^((Back-off pulling|[Ff]ailed to (pull|pull and unpack|resolve|apply default)) (image|reference|image tag) "[^"]*": |ErrImagePull: |rpc error: code = \w+ desc = )+/
  return error.replace(prefixes, '')
}
