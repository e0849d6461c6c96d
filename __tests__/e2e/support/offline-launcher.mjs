// Usage: node offline-launcher.mjs PORT SOCKET PROGRAM [ARGS…]
// Forwards a local port to the lab's Unix socket, and runs a program that can reach nothing else.
// Start this script in a new network namespace whose only interface is the loopback.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { networkInterfaces } from 'node:os'
import { pipeline } from 'node:stream'

const [port, socket, program, ...args] = process.argv.slice(2)
if (Object.keys(networkInterfaces()).join() !== 'lo') {
  throw new Error('The network namespace has an interface other than the loopback.')
}

const relay = createServer((client) => pipeline(client, connect(socket), client, () => {}))
await once(relay.listen(Number(port), '127.0.0.1'), 'listening')
const [code] = await once(spawn(program, args, { stdio: 'inherit' }), 'exit')
process.exit(code ?? 1)
