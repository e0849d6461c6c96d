import type { Duplex } from 'node:stream'
import { formatDuration } from '../../model/duration.js'
import type { Host } from '../../model/host.js'
import type { RunCheck } from '../core/check.js'
import type { Sample } from '../core/sample.js'
import { runShellCommand } from '../io/command.js'
import { listenOnLoopback } from '../io/local-forward.js'
import { type Backend, connectTo } from '../targets/backends.js'
import {
  chooseBackend,
  REPLACED,
  type SampleContext,
  toUnknownSample,
  wasReplaced,
} from '../targets/request.js'
import type { ResolvedCheck } from '../targets/target.js'

export interface CommandCallbacks {
  /** Awaited before the command can reach a pod, and so print what it returns. */
  beforeConnecting: (backend: Backend) => Promise<unknown>
  onLine: (line: string) => void
}

// The shell's exit codes for a command that is not executable, and for one that is missing.
const NOT_STARTED_CODES = [126, 127]

/** Runs the command of a `run` check once. */
export async function sampleRun(
  context: SampleContext,
  check: ResolvedCheck<RunCheck>,
  callbacks: CommandCallbacks,
): Promise<Sample> {
  try {
    // This also keeps the command from starting while there is no pod to answer it.
    const backend = await chooseBackend(context, check.target, 0)
    return await (backend && check.url
      ? runWithForward(context, { ...check, url: check.url }, callbacks)
      : sampleCommand(context, check, check.url, callbacks))
  } catch (error) {
    return toUnknownSample(error)
  }
}

/** Each connection to `$CHECK_URL` goes to the next pod. */
async function runWithForward(
  context: SampleContext,
  check: ResolvedCheck<RunCheck> & { url: string },
  callbacks: CommandCallbacks,
): Promise<Sample> {
  const used: Backend[] = []
  let turn = 0
  let lookupError: unknown
  const connect = async (signal: AbortSignal): Promise<Duplex> => {
    const backend = await chooseBackend(context, check.target, turn++).catch((error: unknown) => {
      lookupError = error
      throw error
    })
    if (!backend) throw new Error('A forward needs a pod.')
    used.push(backend)
    await callbacks.beforeConnecting(backend)
    return connectTo(context.api, backend, signal)
  }
  const forward = await listenOnLoopback(connect, context.api.signal)
  const url = Object.assign(new URL(check.url), { hostname: '127.0.0.1', port: forward.port })
  const sample = await sampleCommand(context, check, url.href, callbacks).finally(() =>
    forward.close(),
  )
  if (sample.outcome === 'pass') return sample

  const brokenTunnel = forward.tunnelErrors[0] ?? lookupError
  if (brokenTunnel) return toUnknownSample(brokenTunnel)
  return (await wasReplaced(context, used)) ? REPLACED : { ...sample, ...used.at(-1) }
}

async function sampleCommand(
  { api, clock, host }: SampleContext,
  { command, timeout }: RunCheck,
  url: string | undefined,
  { onLine }: CommandCallbacks,
): Promise<Sample> {
  const { exitCode, signal, timedOut, lastLines } = await runShellCommand({
    command,
    cwd: host.cwd,
    env: url ? withCheckUrl(host.env, url) : host.env,
    kill: host.kill,
    timeoutMs: timeout,
    clock,
    signal: api.signal,
    onLine,
  })
  const output = { kind: 'command', text: lastLines.join('\n') } as const
  if (timedOut) {
    const summary = `no result within ${formatDuration(timeout)}`
    return {
      outcome: 'fail',
      summary,
      output,
      next: "if it is just slow, raise the check's `timeout`.",
    }
  }
  if (exitCode === undefined) return { outcome: 'fail', summary: `signal ${signal ?? ''}`, output }
  return {
    outcome: exitCode === 0 ? 'pass' : 'fail',
    summary: `exit code ${exitCode}`,
    value: exitCode,
    output,
    next: NOT_STARTED_CODES.includes(exitCode)
      ? 'check that the command is installed on the runner, and is executable.'
      : undefined,
  }
}

function withCheckUrl(env: Host['env'], url: string): Host['env'] {
  // Most clients send even a request for 127.0.0.1 to the proxy, unless they are told not to.
  const hasProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))
  const exceptions = env.no_proxy ?? env.NO_PROXY
  const noProxy = exceptions === '*' ? '*' : [exceptions, '127.0.0.1'].filter(Boolean).join()
  return {
    ...env,
    ...(hasProxy && { no_proxy: noProxy, NO_PROXY: noProxy }),
    // Without the slash at its end, `$CHECK_URL/cart` has no double slash.
    CHECK_URL: url.replace(/\/$/, ''),
  }
}
