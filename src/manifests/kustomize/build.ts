import { execFile, type ExecFileException } from 'node:child_process'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import type { Host } from '../../model/host.js'
import { ProblemError, type Problem } from '../../model/problem.js'
import { MAX_INPUT_BYTES, sizeLimitError } from '../parse/limits.js'
import { describeBuildError } from './errors.js'

type BuildFailure = Omit<ExecFileException, 'stderr'> & { stderr?: Buffer }

/** Documented in docs/manifests.md. */
const BUILD_TIMEOUT_SECONDS = 120

/** The first of these programs that is installed is used. */
const BUILD_COMMANDS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const

/** Runs Kustomize on the folder that contains `file`, and returns the YAML that it prints. */
export async function buildKustomization(
  file: string,
  host: Host,
  signal: AbortSignal,
): Promise<Buffer> {
  for (const [program, subcommand] of BUILD_COMMANDS) {
    try {
      const { stdout } = await promisify(execFile)(program, [subcommand, dirname(file)], {
        cwd: host.cwd,
        // Fetching a remote base must fail rather than wait at a password prompt.
        env: { GIT_TERMINAL_PROMPT: '0', ...host.env },
        encoding: 'buffer',
        maxBuffer: MAX_INPUT_BYTES,
        timeout: BUILD_TIMEOUT_SECONDS * 1000,
        killSignal: 'SIGKILL',
        signal,
      })
      return stdout
    } catch (error) {
      signal.throwIfAborted()
      const failure = error as BuildFailure
      if (failure.code === 'ENOENT') continue
      if (failure.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') {
        throw sizeLimitError({ file })
      }
      throw new ProblemError(explainBuildFailure(failure, `${program} ${subcommand}`, file))
    }
  }
  throw new ProblemError({
    reason: 'InvalidInput',
    message: 'building a kustomization requires kustomize or kubectl, and neither is on PATH',
    position: { file },
    next: 'install one of them in an earlier step.',
  })
}

function explainBuildFailure(failure: BuildFailure, command: string, file: string): Problem {
  const detail = describeBuildError(failure.stderr?.toString() ?? '')
  return {
    reason: 'InvalidManifest',
    message: `${command} ${failure.killed ? `took longer than ${BUILD_TIMEOUT_SECONDS}s` : 'failed'}`,
    ...(detail && { detail }),
    position: { file },
    next: `run "${command}" on this folder to see the full error, which may contain secrets.`,
  }
}
