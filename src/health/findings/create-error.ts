// Classifies the errors that keep a container from being created once its image has been pulled.

import type { Symptom } from '../core/health.js'
import { diagnoseBadCommand } from './crash.js'
import { diagnoseMissingConfig } from './missing-config.js'

// The errors that come from the state of the node, and not from the pod or its image. Each pattern is
// several words or a whole clause, so that it cannot match the name of an image, a user or a file.
const NODE_ERRORS = [
  // The runtime or the API server is slow. The name stays reserved while an earlier request runs.
  /deadline exceeded|context canceled|timed out|timing out|i\/o timeout|(request|operation|handshake) timeout|[Tt]imeout (waiting|exceeded)/,
  /failed to reserve container name|name is reserved|is already in use|not yet been read at least once|failed to sync \w+ cache/,
  // The runtime, systemd or the API server is restarting.
  /code = (Unavailable|DeadlineExceeded|Canceled|Aborted|ResourceExhausted)|connection (refused|reset)|transport is closing|ttrpc: closed|broken pipe|: (unexpected )?EOF$/,
  /disconnected from message bus|unable to handle the request|too many requests/,
  // The node is short of something, or a volume's server is not responding.
  /no space left|disk quota exceeded|too many open files|cannot allocate memory|temporarily unavailable|resource busy|text file busy/i,
  /input\/output error|stale (NFS )?file handle|transport endpoint is not connected|host is down/i,
  // The image or the pod's sandbox was removed. The kubelet pulls or creates it again.
  /(image|layer) not known|No such image|failed to (get|resolve) image|error unpacking image|\bimage "\S+": not found/,
  /content digest |\bsnapshot \S+ (does not exist|already exists)|failed to (create|prepare) snapshot/,
  /sandbox (container |id )?(\S+ )?(is not running|not found)|failed to (find|get) sandbox|sandbox was stopped/,
]

/**
 * Finds out why the kubelet cannot create a container, from its waiting reason and message. The
 * kubelet retries every few seconds, so an error that outlasts `failure-grace` will not clear unless
 * the node is its cause.
 */
export function diagnoseCreateError(
  container: string,
  reason: string,
  error: string,
): Symptom | undefined {
  switch (reason) {
    case 'CreateContainerConfigError':
      return (
        diagnoseMissingConfig(error) ??
        unlessCausedByNode(error, {
          severity: 'recoverable',
          reason: 'ContainerConfigError',
          message: `container ${container} cannot be configured`,
          next: "correct the setting that is named in the kubelet's error.",
          fields: [['securityContext']],
        })
      )
    case 'CreateContainerError':
      return (
        diagnoseBadCommand(error) ??
        unlessCausedByNode(error, {
          severity: 'recoverable',
          reason: 'ContainerCannotStart',
          message: `container ${container} cannot be created`,
          next: "read the container runtime's error, and check the container's mounts, security context and working directory.",
          fields: [...(error.includes('chdir') ? [['workingDir']] : []), ['image']],
        })
      )
    case 'RunContainerError':
      // Any other container that was created and then failed to start is diagnosed as a crash.
      return diagnoseBadCommand(error)
    default:
      return undefined
  }
}

function unlessCausedByNode(detail: string, symptom: Symptom): Symptom {
  if (!NODE_ERRORS.some((pattern) => pattern.test(detail))) return { ...symptom, detail }
  return {
    severity: 'transient',
    message: `${symptom.message} for now`,
    detail,
    next: "check the node's load, its disk and its container runtime.",
  }
}
