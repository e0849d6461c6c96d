import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { platform } from 'node:os'
import { createAbortScope } from '../../model/abort.js'
import type { Clock } from '../../model/clock.js'
import type { Host } from '../../model/host.js'
import { CommandOutput } from './command-output.js'

export interface CommandOptions extends Pick<Host, 'cwd' | 'env' | 'kill'> {
  command: string
  timeoutMs: number
  clock: Clock
  signal: AbortSignal
  /** Called with each line of standard output and standard error. The lines are not redacted. */
  onLine: (line: string) => void
}

export interface CommandResult {
  /** Undefined if the command timed out or was ended by a signal. */
  exitCode?: number
  signal?: string
  timedOut: boolean
  /** The end of the output, not redacted. */
  lastLines: string[]
}

// The time between SIGTERM and SIGKILL. A cancelled run has only a few seconds to report.
const GRACE_PERIOD_MS = 1000

// Like a workflow's `run` step: bash where there is one, and the first command that fails ends the
// script. Both outputs share one pipe, which keeps their lines in order.
const START_SHELL = 'exec "$(command -v bash || echo /bin/sh)" -e -c -- "$1" 2>&1 3<&-'

// If this process is killed, its end of pipe 3 closes, and the group ends itself.
const END_WITH_PARENT = '( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & )'

const IS_WINDOWS = platform() === 'win32'

/**
 * Runs a shell command, and ends every process that it leaves behind. Rejects only if `signal`
 * aborts or the shell cannot be started.
 */
export async function runShellCommand(options: CommandOptions): Promise<CommandResult> {
  const { clock, signal } = options
  signal.throwIfAborted()
  const child = startShell(options)
  const output = new CommandOutput(options.onLine)
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => output.write(text))
  }
  const closed = new Promise((resolve) => child.once('close', resolve))

  /** Returns whether `event` happened in time. */
  const waitFor = (
    event: Promise<unknown>,
    milliseconds: number,
    parent?: AbortSignal,
  ): Promise<boolean> => {
    const scope = createAbortScope(parent)
    const expired = clock.sleep(milliseconds, scope.signal).then(() => false)
    return Promise.race([event.then(() => true), expired]).finally(() => scope.abort())
  }

  let hasExited
  try {
    hasExited = await waitFor(once(child, 'exit'), options.timeoutMs, signal)
  } finally {
    signalProcessGroup(child, 'SIGTERM', options.kill)
    await waitFor(closed, GRACE_PERIOD_MS)
    signalProcessGroup(child, 'SIGKILL', options.kill)
    // A daemon that has left the group may still hold the pipes.
    for (const pipe of child.stdio) pipe?.destroy()
  }
  const lastLines = output.end()
  if (!hasExited) return { timedOut: true, lastLines }
  const [exitCode, exitSignal] = [child.exitCode ?? undefined, child.signalCode ?? undefined]
  return { exitCode, signal: exitSignal, timedOut: false, lastLines }
}

function startShell({ command, cwd, env }: CommandOptions): ChildProcess {
  // The runner passes the action's inputs in these variables, and they include credentials.
  const variables = Object.entries(env).filter(([name]) => !name.startsWith('INPUT_'))
  const options = { cwd, env: Object.fromEntries(variables) }
  const stdio = ['ignore', 'pipe', 'pipe'] as const
  if (IS_WINDOWS) return spawn(command, { ...options, stdio: [...stdio], shell: true })
  const args = ['-c', `${END_WITH_PARENT}; ${START_SHELL}`, 'sh', command]
  return spawn('/bin/sh', args, { ...options, stdio: [...stdio, 'pipe'], detached: true })
}

function signalProcessGroup(child: ChildProcess, signal: NodeJS.Signals, kill: Host['kill']): void {
  if (child.pid === undefined) return
  if (IS_WINDOWS) {
    // Windows has no process groups. It finds a process tree only while its root is running.
    if (child.exitCode !== null) return
    spawn('taskkill', ['/pid', String(child.pid), '/t', '/f']).on('error', () => child.kill())
    return
  }
  try {
    kill(-child.pid, signal)
  } catch {
    // No process of the group is left.
  }
}
