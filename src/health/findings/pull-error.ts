// Classifies the error that a container runtime reports for a failed image pull.
//
// Errors repeat the image's registry, repository and tag in many forms, and each of those can be a
// word such as "denied" or "503". Removing them from the error would also remove the same word where
// the registry said it. But a name contains no space, and runtimes never print a one-word name as a
// clause of its own. So every pattern here is either several words or a whole clause.

import type { Symptom } from '../core/health.js'

/** Why a pull failed, and the part of the error that shows it. */
export type PullFailure = Pick<Symptom, 'severity' | 'message' | 'next'> & { error: string }

const PULL_DENIED = 'image pull was denied'
const PULL_FAILED_FOR_NOW = 'image cannot be pulled for now'

// The kubelet tries each credential that matches the registry, and reports all the errors. The first
// cause in this list decides. An attempt that got no answer may succeed next time, and a denial shows
// only that one credential is wrong: on AKS, the anonymous attempt is always denied.
const CAUSES = {
  unavailable: {
    severity: 'transient',
    message: PULL_FAILED_FOR_NOW,
    next: 'check that the registry is up, and that the nodes can reach it.',
  },
  nodeStorage: {
    severity: 'transient',
    message: PULL_FAILED_FOR_NOW,
    next: "check the node's container runtime, and its disk.",
  },
  rejectedByPolicy: {
    severity: 'recoverable',
    message: PULL_DENIED,
    next: "sign or fix the image, so that it meets the registry's or the node's policy.",
  },
  wrongPlatform: {
    // In a cluster with mixed architectures, pods on other nodes need time to become ready.
    severity: 'recoverable',
    message: "image is not built for the node's platform",
    next: "build the image for the nodes' architecture, or schedule the pods on nodes that match the image.",
  },
  incomplete: {
    // A registry that replicates or caches images can have the manifest before the layers.
    severity: 'recoverable',
    message: 'part of the image is missing from the registry',
    next: 'push the image again.',
  },
  notFound: {
    severity: 'permanent',
    message: 'image not found',
    next: 'check that the build pushed this tag before the deploy ran.',
  },
  denied: {
    severity: 'recoverable',
    message: PULL_DENIED,
    next: "check the repository's name, and that the pod has an image pull secret with access to it.",
  },
  malformedName: {
    severity: 'permanent',
    message: 'image name is malformed',
    next: 'correct the name: it must be in lower case, and any variable in it must have been substituted.',
  },
  shortName: {
    severity: 'permanent',
    message: 'image name needs its registry',
    next: "start the name with the registry's host, such as docker.io/.",
  },
  neverPulled: {
    severity: 'recoverable',
    message: 'image is not on the node, and imagePullPolicy is Never',
    next: 'load the image onto the nodes, or change imagePullPolicy.',
  },
} satisfies Record<string, Omit<PullFailure, 'error'>>

type Cause = keyof typeof CAUSES

/** Matches a whole clause. Go joins the clauses of an error with ": ". */
const clause = (words: string): RegExp => new RegExp(`(^|: |desc = )(${words})(: |[\\])]|$)`, 'i')

/** Matches an HTTP status, as in `403 Forbidden`, `403 (Forbidden)` and `StatusCode: 403`. */
const httpStatus = (codes: string): RegExp =>
  new RegExp(
    `(^| )(${codes}) \\(?[A-Z]|([Ss]tatus ?[Cc]ode:?|status:|from registry|parsing HTTP) (${codes})( |,|: |$)`,
  )

// For the error of one attempt, the first match wins.
const PATTERNS: [Cause, RegExp[]][] = [
  [
    // A fault of the network or the server can be wrapped in any other error.
    'unavailable',
    [
      httpStatus('408|429|5\\d\\d'),
      clause('toomanyrequests|(unexpected )?EOF|x509|tls|net/http|http2'),
      /too many requests|rate limit|because the registry is unavailable/i,
      /\b(dial|read|write|proxyconnect) (tcp|udp)[46]?[ :]|no such host|connection (refused|reset)/,
      /i\/o timeout|deadline exceeded|context canceled/,
      /"(Pending|Running)" status of vulnerability scanning/,
    ],
  ],
  [
    // The runtime also says "not found" when data is missing from its own storage.
    'nodeStorage',
    [
      /content digest |content store|no space left|failed to (extract layer|prepare extraction)/,
      /\b(snapshot|lease) (\S+ )?does not exist|\blease "\S+": not found/,
    ],
  ],
  [
    'rejectedByPolicy',
    [
      httpStatus('412'),
      /signature validation failed|Source image rejected|due to configured policy|image is not signed/,
    ],
  ],
  [
    // This comes before "not found", which a registry may also say about a private repository.
    'denied',
    [
      httpStatus('40[13]'),
      clause('denied|unauthorized|forbidden|authentication required|insufficient_scope'),
      /pull access denied|access to the (requested )?resource is (denied|not authorized)|no pull access/,
      /authorization failed|no basic auth credentials|invalid username\/password/,
      // The token server refused the request, so even a 404 says nothing about the image.
      /(fetch \w+|bearer) token: .* 4\d\d \(?[A-Z]/,
    ],
  ],
  [
    'wrongPlatform',
    [
      /no match for platform|no matching manifest|no image found in (image index|manifest list)/,
      /does not match the specified platform|cannot be used on this platform/,
    ],
  ],
  [
    'incomplete',
    [/could not fetch content descriptor .*not found|blob unknown to registry|: unknown blob$/],
  ],
  [
    'notFound',
    [
      httpStatus('404'),
      clause('not found|manifest unknown|name unknown'),
      /code = NotFound|\b(artifact|repository|manifest for) \S+ not found|was deleted or has expired/,
    ],
  ],
  ['malformedName', [/invalid reference format/]],
  [
    'shortName',
    [/short name mode is enforcing|short-name resolution enforced|did not resolve to an alias/],
  ],
]

/** The waiting reasons that show the cause, whatever the error says. */
const CAUSE_BY_REASON: Partial<Record<string, Cause>> = {
  InvalidImageName: 'malformedName',
  ErrImageNeverPull: 'neverPulled',
  RegistryUnavailable: 'unavailable',
}

/** What the kubelet and the runtime put before an error. Most of it repeats the image name. */
const WRAPPING =
  /^((Back-off pulling|[Ff]ailed to (pull|pull and unpack|resolve|inspect|apply default)) (image|reference|image tag) "[^"]*": |ErrImagePull: |rpc error: code = \w+ desc = |Error response from daemon: |unable to pull image or OCI artifact: pull image err: |initializing source \S+: )+/

/** The comma between two attempts in the kubelet's list. An error can contain commas too. */
const ATTEMPT_SEPARATOR =
  /, (?=rpc error: |failed to pull and unpack |Error response from daemon: |initializing source |unable to pull image |reading manifest |choosing an image |copying system image )/

/** Finds the cause of a failed pull. An unknown error is transient. */
export function explainPullError(reason: string, error: string): PullFailure {
  const attempts = splitAttempts(error).map((attempt) => ({
    cause: CAUSE_BY_REASON[reason] ?? findCause(reason, attempt),
    error: attempt.replace(WRAPPING, ''),
  }))
  const rank = ({ cause }: { cause: Cause }): number => Object.keys(CAUSES).indexOf(cause)
  const deciding = attempts.reduce((best, each) => (rank(each) < rank(best) ? each : best))
  return { ...CAUSES[deciding.cause], error: deciding.error }
}

function findCause(reason: string, attempt: string): Cause {
  const match = PATTERNS.find(([, patterns]) => patterns.some((pattern) => pattern.test(attempt)))
  return match?.[0] ?? (reason === 'SignatureValidationFailed' ? 'rejectedByPolicy' : 'unavailable')
}

function splitAttempts(error: string): string[] {
  const list = /^\[(.*?)\]?$/s.exec(error.trim().replace(WRAPPING, ''))?.[1]
  // After a failed pull, CRI-O tries the name as an OCI artifact, which adds nothing about an image.
  return (list?.split(ATTEMPT_SEPARATOR) ?? [error.trim()]).map((attempt) =>
    attempt.replace(/; artifact err: .*/s, ''),
  )
}
