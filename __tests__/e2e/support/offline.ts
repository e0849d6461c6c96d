import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { asRoot } from '../../../lab/prerequisites.mjs'
import { runTool } from './external-tools.js'
import type { TestContext } from './test-context.js'

const LAUNCHER = fileURLToPath(new URL('offline-launcher.mjs', import.meta.url))

/**
 * Runs a command as the current user, with an empty home folder and no network access except to the
 * lab's API server, which is relayed through a Unix socket. Returns its stdout. Rejects if it fails.
 */
export async function runOffline(
  t: TestContext,
  command: string[],
  cwd = t.workspace,
): Promise<string> {
  const home = t.folder()
  const socket = join(home, 'lab.sock')
  const relay = createServer((client) =>
    pipeline(client, connect(t.lab.port, '127.0.0.1'), client, () => {}),
  )
  t.defer(() => relay.close())
  await once(relay.listen(socket), 'listening')

  const [program = '', ...args] = asRoot([
    ...['unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'],
    ...[
      'setpriv',
      `--reuid=${process.getuid?.()}`,
      `--regid=${process.getgid?.()}`,
      '--clear-groups',
    ],
    ...['env', '-i', `PATH=${process.env.PATH}`, `HOME=${home}`, `TMPDIR=${home}`],
    ...[process.execPath, LAUNCHER, String(t.lab.port), socket, ...command],
  ])
  return runTool(program, args, { cwd })
}
