import type { Container, ContainerStatus, KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { describeProbeFailure, type ProbeType } from './probe.js'

type Termination = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>

// runc and crun word these differently. `apparmor_parser` is the node's program, not the image's.
const BAD_COMMAND_ERROR =
  /exec: (?!"apparmor_parser").*(executable file not found|no such file or directory|permission denied|is a directory)|executable file .+ not found|open executable: (Permission denied|Operation not permitted)|[Nn]o command specified/

/** Recognizes the container runtime's error for a command that is missing or not executable. */
export function diagnoseBadCommand(error = ''): Symptom | undefined {
  if (!BAD_COMMAND_ERROR.test(error)) return undefined
  return {
    severity: 'permanent',
    reason: 'ContainerCannotStart',
    message: 'command cannot be run',
    detail: /exec: .*?(?=(: unknown)?$)/.exec(error)?.[0] ?? error,
    next: 'check that the command exists in the image, and is executable.',
    fields: [['command'], ['args'], ['image']],
  }
}

/**
 * Describes the container's latest crash, if it has had one. It does not look for
 * `CrashLoopBackOff`, because a crash-looping container is `terminated` for much of its back-off.
 */
export function diagnoseCrash(
  container: Container,
  { state, lastState, restartCount }: ContainerStatus,
  expectedToExit: boolean,
  events: readonly KubeEvent[],
): Symptom | undefined {
  const termination = state?.terminated ?? lastState?.terminated
  if (!termination || (expectedToExit && termination.exitCode === 0)) return undefined
  const down = !state?.running
  // A container that did start writes its own termination message, which could contain anything.
  const badCommand =
    down && neverStarted(termination) ? diagnoseBadCommand(termination.message) : undefined
  if (badCommand) return badCommand

  const count = restartCount + (down ? 1 : 0)
  return {
    severity: 'crash',
    crash: { count, down, restarts: restartCount, endedAt: termination.finishedAt },
    ...explainTermination(container, termination, events),
  }
}

/** Adds the number of crashes to a crash's detail: `exit code 1, 3 times`. */
export function withCrashCount(detail: string | undefined, count: number): string {
  return [detail, count > 1 && `${count} times`].filter(Boolean).join(', ')
}

function neverStarted({ reason }: Termination): boolean {
  return reason === 'StartError' || reason === 'ContainerCannotRun'
}

function explainTermination(
  container: Container,
  termination: Termination,
  events: readonly KubeEvent[],
): Omit<Symptom, 'severity'> {
  const { name } = container
  if (termination.reason === 'OOMKilled') {
    const limit = container.resources?.limits?.memory
    return {
      reason: 'OOMKilled',
      message: `container ${name} ran out of memory`,
      detail: limit ? `OOMKilled at its limit of ${limit}` : 'OOMKilled, with no memory limit set',
      next: limit
        ? 'raise the memory limit, or find out why this version needs more.'
        : "set the container's memory request, so that the pod is scheduled on a node with enough memory.",
      fields: [['resources', 'limits', 'memory'], ['resources'], ['image']],
    }
  }
  if (neverStarted(termination)) {
    return {
      reason: 'ContainerCannotStart',
      message: `container ${name} cannot be started`,
      detail: termination.message,
      next: "read the container runtime's error, and check the container's mounts, user and working directory.",
      fields: [['command'], ['image']],
    }
  }
  const failedProbe = events
    .map(({ message = '' }) => /failed (liveness|startup) probe/.exec(message)?.[1])
    .findLast(Boolean) as ProbeType | undefined
  if (failedProbe) {
    return {
      reason: 'CrashLoop',
      message: `container ${name} is killed by its ${failedProbe} probe`,
      detail:
        describeProbeFailure(container, failedProbe, events) ?? `exit code ${termination.exitCode}`,
      next: "check the probe's port and path, or give the app more time to start.",
      fields: [[`${failedProbe}Probe`]],
    }
  }
  const exitedCleanly = termination.exitCode === 0
  return {
    reason: 'CrashLoop',
    message: `container ${name} ${exitedCleanly ? 'exits but should keep running' : 'crashes'}`,
    detail: `exit code ${termination.exitCode}`,
    next: exitedCleanly
      ? "keep the container's main process in the foreground, or run it as a Job."
      : undefined,
    logExplains: true,
    fields: [['command'], ['args'], ['image']],
  }
}
