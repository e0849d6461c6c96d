// Checks that this machine meets the lab's prerequisites.
import { spawnSync } from 'node:child_process'
import { isOnPath } from './run-program.mjs'

/**
 * Prefixes a command with sudo, unless this process is already root. The lab is detached from the
 * terminal, so sudo cannot prompt for a password.
 */
export function asRoot(command) {
  return process.getuid() === 0 ? command : ['sudo', '--non-interactive', ...command]
}

/**
 * Returns the reason why the lab cannot run on this machine, or `undefined` if it can. The reason
 * completes the sentence "The lab cannot run here: …".
 */
export function findMissingPrerequisite() {
  if (process.platform !== 'linux') return `it needs Linux, but the platform is ${process.platform}`
  if (!isOnPath('apt-get')) return 'it needs Debian or Ubuntu packages, but apt-get is not on PATH'
  if (!succeedsAsRoot(['true'])) return 'it needs root, or sudo without a password'
  if (!succeedsAsRoot(['unshare', '--pid', '--net', '--mount', '--fork', 'true'])) {
    return 'it needs to create Linux namespaces, which is not allowed in an unprivileged container'
  }
  return undefined
}

function succeedsAsRoot(command) {
  const [program, ...args] = asRoot(command)
  return spawnSync(program, args, { stdio: 'ignore', detached: true }).status === 0
}
