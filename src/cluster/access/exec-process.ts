import spawn from 'cross-spawn'
import type { Host } from '../../model/host.js'
import { SignInError } from './credential.js'

const MAX_OUTPUT_CHARS = 1 << 20
const MAX_REPORTED_STDERR_CHARS = 2000

/** How to start a credential plugin. */
export interface PluginCommand {
  command: string
  args: string[]
  env: Host['env']
  cwd: string
  /** The kubeconfig's advice for when the command cannot be started. */
  installHint?: string
}

/**
 * Runs a credential plugin and returns its standard output. That output contains the credential, so
 * errors quote only standard error.
 */
export function runPlugin(plugin: PluginCommand, signal: AbortSignal): Promise<string> {
  const { command, args, env, cwd, installHint } = plugin
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { env, cwd, stdio: ['ignore', 'pipe', 'pipe'] })
    let stdout = ''
    let stderr = ''
    const kill = (): void => {
      child.kill('SIGKILL')
      // The plugin's own child processes may keep these pipes open, which would delay 'close'.
      child.stdout?.destroy()
      child.stderr?.destroy()
    }
    signal.addEventListener('abort', kill)
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      stdout += text
      if (stdout.length > MAX_OUTPUT_CHARS) kill()
    })
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-MAX_OUTPUT_CHARS)
    })
    child.on('error', ({ code = 'unknown error' }: NodeJS.ErrnoException) => {
      const problem = code === 'ENOENT' ? 'is not installed' : `cannot be started (${code})`
      reject(
        new SignInError({
          message: `the credential plugin ${command} ${problem}`,
          detail: installHint,
          next: 'install the plugin before the deploy, as an executable on the PATH.',
        }),
      )
    })
    child.on('close', (exitCode, exitSignal) => {
      const note = {
        message: `the credential plugin ${command} failed (${exitSignal ?? `exit code ${String(exitCode)}`})`,
        detail: keepLastLines(stderr) || undefined,
        next: 'sign in to the cloud provider before the deploy, and check that `kubectl auth whoami` works.',
      }
      if (exitCode === 0) resolve(stdout)
      else reject(new SignInError(note, { transient: true }))
    })
  })
}

/** Cuts only at a line break, because the redactor would not recognize part of a credential. */
function keepLastLines(stderr: string): string {
  const text = stderr.trim()
  if (text.length <= MAX_REPORTED_STDERR_CHARS) return text
  return text.slice(-MAX_REPORTED_STDERR_CHARS).replace(/^.*\n?/, '')
}
