import { execFile, type ExecFileException } from 'node:child_process'
import { devNull } from 'node:os'
import { promisify } from 'node:util'
import type { Host } from '../../model/host.js'
import { ProblemError } from '../../model/problem.js'
import { MAX_INPUT_BYTES, sizeLimitError } from '../parse/limits.js'

/** A program ended with an error. `stderr` is its own text, which may quote values. */
export class ProgramError extends Error {
  constructor(
    readonly stderr: string,
    readonly stdout: Buffer,
  ) {
    super('a program that reads the chart failed')
  }
}

export interface ProgramContext {
  host: Host
  signal: AbortSignal
}

interface ProgramOptions {
  env?: Host['env']
  stdin?: string
}

// The first version with `--take-ownership`.
const MIN_HELM_3_MINOR = 17

const INSTALL_HELM =
  'install Helm in an earlier step, for example with azure/setup-helm. See https://helm.sh/docs/intro/install/.'

/** Runs `helm`, and returns its standard output. It finds no cluster unless `env` gives it one. */
export function runHelm(
  context: ProgramContext,
  args: string[],
  { env, stdin }: ProgramOptions = {},
): Promise<Buffer> {
  const clusterSettings = Object.keys(context.host.env).filter((name) =>
    name.startsWith('HELM_KUBE'),
  )
  const isolated = {
    ...Object.fromEntries(clusterSettings.map((name) => [name, undefined])),
    KUBECONFIG: devNull,
    // Helm names its discovery cache after the server's URL, and does without one that it cannot write.
    KUBECACHEDIR: devNull,
    // Its debug output quotes values.
    HELM_DEBUG: undefined,
  }
  return runProgram(context, 'helm', args, { env: { ...isolated, ...env }, stdin })
}

/** Returns Helm's major version. Throws if it is too old. */
export async function readHelmVersion(context: ProgramContext): Promise<number> {
  const output = await runHelm(context, ['version', '--short'])
  const [version, major, minor] = /v(\d+)\.(\d+)/.exec(output.toString()) ?? []
  if (Number(major) > 3 || (Number(major) === 3 && Number(minor) >= MIN_HELM_3_MINOR)) {
    return Number(major)
  }
  throw new ProblemError({
    reason: 'InvalidInput',
    message: `chart: rendering requires Helm 3.${MIN_HELM_3_MINOR} or later, but helm on PATH is ${version ?? 'something else'}`,
    next: INSTALL_HELM,
  })
}

export async function runProgram(
  { host, signal }: ProgramContext,
  program: 'helm' | 'tar',
  args: string[],
  { env, stdin }: ProgramOptions = {},
): Promise<Buffer> {
  const running = promisify(execFile)(program, args, {
    cwd: host.cwd,
    env: { ...host.env, ...env },
    encoding: 'buffer',
    maxBuffer: MAX_INPUT_BYTES,
    killSignal: 'SIGKILL',
    signal,
  })
  // A program that fails early does not read its input.
  running.child.stdin?.on('error', () => undefined).end(stdin)
  try {
    return (await running).stdout
  } catch (error) {
    signal.throwIfAborted()
    const { code, syscall, stdout, stderr } = error as ExecFileException &
      Record<'stdout' | 'stderr', Buffer>
    if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw sizeLimitError()
    if (!syscall) throw new ProgramError(stderr.toString(), stdout)
    const problem = code === 'ENOENT' ? 'is not on PATH' : `cannot be started (${String(code)})`
    throw new ProblemError({
      reason: 'InvalidInput',
      message: `chart: rendering requires ${program}, which ${problem}`,
      next: program === 'helm' ? INSTALL_HELM : `install ${program} in an earlier step.`,
    })
  }
}

/** Returns the error in Helm's standard error, without the warnings before it. */
export function helmMessageOf({ stderr }: ProgramError): string {
  return (/^Error: (.*)/ms.exec(stderr)?.[1] ?? stderr).replace(/^Use --debug flag.*/m, '').trim()
}
