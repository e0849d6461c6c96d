import type { KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { latest, eventTime } from '../core/status.js'

type Cause = Pick<Symptom, 'severity' | 'message' | 'next'>

const MALFORMED: Cause = {
  severity: 'permanent',
  message: 'image name is malformed',
  next: 'correct the name: it must be in lower case, and any variable in it must have been filled in.',
}

const REGISTRY_TROUBLE: Cause = {
  severity: 'transient',
  message: 'image cannot be pulled for now',
  next: 'check that the registry is up, and that the nodes can reach it.',
}

// The first match wins. Docker Hub's denial also says "does not exist", and it can heal.
const CAUSES: [RegExp, Cause][] = [
  [
    /\b(429|5\d\d) [A-Z]|status(?: code)?:? (429|5\d\d)\b|[Tt]oo ?[Mm]any ?[Rr]equests/,
    REGISTRY_TROUBLE,
  ],
  // These come wrapped in "failed to authorize" as readily as a denial does.
  [/timeout|deadline exceeded|connection (refused|reset)|no such host|\bEOF\b/, REGISTRY_TROUBLE],
  // The runtime has mislaid something of its own, and calls that "not found" too.
  [
    /content digest|content store|snapshot|\blease\b/,
    { ...REGISTRY_TROUBLE, next: "check the node's container runtime, and its disk." },
  ],
  [
    /\b40[13] [A-Z]|denied|unauthori[sz]ed|forbidden|auth(orization|entication) (failed|required)|no basic auth|failed to authorize/i,
    {
      severity: 'recoverable',
      message: 'image pull was denied',
      next: "check the repository's name, and that the pod has a pull secret that may read it.",
    },
  ],
  [
    /no match for platform|no matching manifest/,
    {
      // Among nodes of several kinds, the other pods get the time to show that they run.
      severity: 'recoverable',
      message: "image is not built for the node's platform",
      next: "build the image for the nodes' architecture, or schedule the pods on nodes that fit it.",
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
  [/invalid reference format/, MALFORMED],
]

const NEVER_PULLED: Cause = {
  severity: 'recoverable',
  message: 'image is not on the node, and may not be pulled',
  next: 'load the image onto the nodes, or change imagePullPolicy from Never.',
}

/** Why a container waits before the kubelet has anything to say of it. */
export const UNTRIED = ['ContainerCreating', 'PodInitializing']

const PULL_REASONS = [
  'ErrImagePull',
  'ImagePullBackOff',
  'InvalidImageName',
  'ErrImageNeverPull',
  'RegistryUnavailable',
  'ImageInspectError',
]

/** For a container that is waiting with this reason and these words. */
export function pullTrouble(
  image: string,
  reason: string,
  words: string,
  events: readonly KubeEvent[],
): Symptom | undefined {
  const last = (start: string): KubeEvent | undefined =>
    latest(events, ({ message = '' }) => message.startsWith(`${start} image "${image}"`))
  const [failed, begun] = [last('Failed to pull'), last('Pulling')]
  const told = failed && pullFault(image, reason, failed.message ?? '')
  // The event comes at once, and the status only with the kubelet's next round.
  if (UNTRIED.includes(reason)) return told?.severity === 'permanent' ? told : undefined
  if (!PULL_REASONS.includes(reason)) return undefined

  const stated = pullFault(image, reason, words)
  // The status keeps the last error for as long as the next pull takes.
  const retrying = failed && begun && eventTime(begun) > eventTime(failed)
  return { ...(stated.lacksDetail && told ? told : stated), retrying }
}

/** What the runtime's words about a failed pull come to. */
export function pullFault(image: string, reason: string, words: string): Symptom {
  // A name or an address must not be taken for the registry's answer: tags say anything.
  const answer = words.replace(/"[^"]*"|https?:\/\/\S*[^\s:]/g, '').replace(/\S+[:@][^\s:]+/g, '')
  const cause =
    { InvalidImageName: MALFORMED, ErrImageNeverPull: NEVER_PULLED }[reason] ??
    CAUSES.find(([pattern]) => pattern.test(answer))?.[1]
  const gist = gistOf(words)
  return {
    ...(cause ?? REGISTRY_TROUBLE),
    reason: 'ImagePullFailed',
    detail: gist.includes(image) ? gist : `${image}: ${gist}`,
    fields: [['image']],
    lacksDetail: /^Back-off pulling image "[^"]*"$/.test(words),
    backingOff: reason === 'ImagePullBackOff',
  }
}

/** Each layer of the runtime wraps the error in the image's name once more. */
function gistOf(words: string): string {
  const wrapper =
    /^((Back-off pulling|[Ff]ailed to (pull|pull and unpack|resolve|apply default)) (image|reference|image tag) "[^"]*": |ErrImagePull: |rpc error: code = \w+ desc = )+/
  return words.replace(wrapper, '')
}
