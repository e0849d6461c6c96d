import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { asRoot } from '../../lab/obstacle.mjs'
import { tool, type Stage } from './support/index.js'

const INSIDE = fileURLToPath(new URL('offline-inside.mjs', import.meta.url))

/**
 * Runs a command as this user, with an empty home, in a network namespace with no route out. Only
 * the lab's port is there, by way of a Unix socket. Gives its output, and rejects if it fails.
 */
export async function offline(t: Stage, command: string[], cwd = t.workspace): Promise<string> {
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
    ...[process.execPath, INSIDE, String(t.lab.port), socket, ...command],
  ])
  return tool(program, args, { cwd })
}
