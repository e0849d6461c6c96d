import type { Container, ContainerStatus, KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { type Probe, probeFailure } from './probe.js'

type Termination = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>

const NO_SUCH_COMMAND =
  /exec: .*(executable file not found|no such file or directory|permission denied|is a directory)|executable file .* not found|no command specified/

export function noSuchCommand(words = ''): Symptom | undefined {
  if (!NO_SUCH_COMMAND.test(words)) return undefined
  return {
    severity: 'permanent',
    reason: 'ContainerCannotStart',
    message: 'command cannot be run',
    detail: /exec: .*?(?=(: unknown)?$)/.exec(words)?.[0] ?? words,
    next: 'check that the command exists in the image, and is executable.',
    fields: [['command'], ['args'], ['image']],
  }
}

/**
 * The container's latest crash, if it has had one. One that loops shows as `terminated` for much of
 * its back-off, so `CrashLoopBackOff` is not what to look for.
 */
export function crashFault(
  container: Container,
  { state, lastState, restartCount }: ContainerStatus,
  runsToCompletion: boolean,
  events: readonly KubeEvent[],
): Symptom | undefined {
  const end = state?.terminated ?? lastState?.terminated
  if (!end || (runsToCompletion && end.exitCode === 0)) return undefined
  const down = !state?.running
  // Once it has started, the message is the container's own, and may say anything.
  const cannotStart = down && neverStarted(end) ? noSuchCommand(end.message) : undefined
  if (cannotStart) return cannotStart

  const count = restartCount + (down ? 1 : 0)
  return {
    severity: 'crash',
    crash: { count, down, restarts: restartCount, endedAt: end.finishedAt },
    ...causeOf(container, end, events),
  }
}

function neverStarted({ reason }: Termination): boolean {
  return reason === 'StartError' || reason === 'ContainerCannotRun'
}

function causeOf(
  container: Container,
  end: Termination,
  events: readonly KubeEvent[],
): Omit<Symptom, 'severity'> {
  const { name } = container
  if (end.reason === 'OOMKilled') {
    const limit = container.resources?.limits?.memory
    return {
      reason: 'OOMKilled',
      message: `container ${name} ran out of memory`,
      detail: limit ? `OOMKilled at its limit of ${limit}` : 'OOMKilled, with no limit of its own',
      next: limit
        ? 'raise the memory limit, or find out why this version needs more.'
        : 'request the memory that it needs, so that it gets a node with room.',
      fields: [['resources', 'limits', 'memory'], ['resources'], ['image']],
    }
  }
  if (neverStarted(end)) {
    return {
      reason: 'ContainerCannotStart',
      message: `container ${name} cannot be started`,
      detail: end.message,
      next: "check the container's mounts, user and working directory against the runtime's words.",
      fields: [['command'], ['image']],
    }
  }
  const probe = events
    .map(({ message = '' }) => /failed (liveness|startup) probe/.exec(message)?.[1])
    .findLast(Boolean) as Probe | undefined
  if (probe) {
    return {
      reason: 'CrashLoop',
      message: `container ${name} is killed by its ${probe} probe`,
      detail: probeFailure(container, probe, events) ?? `exit code ${end.exitCode}`,
      next: "check the probe's port and path, or give the app more time to start.",
      fields: [[`${probe}Probe`]],
    }
  }
  const finished = end.exitCode === 0
  return {
    reason: 'CrashLoop',
    message: `container ${name} ${finished ? 'exits instead of staying up' : 'crashes'}`,
    detail: `exit code ${end.exitCode}`,
    next: finished
      ? 'keep its main process in the foreground, or run it as a Job.'
      : "read the container's log: its last lines usually say why it stopped.",
    fields: [['command'], ['args'], ['image']],
  }
}
