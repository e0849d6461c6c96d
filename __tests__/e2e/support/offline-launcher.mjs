// Runs a program where the lab is all that it can reach: node offline-inside.mjs PORT SOCKET PROGRAM…
// It must itself be started in a new network namespace, whose only interface is the loopback.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { networkInterfaces } from 'node:os'
import { pipeline } from 'node:stream'

const [port, socket, program, ...args] = process.argv.slice(2)
if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('There is a way out.')

const relay = createServer((client) => pipeline(client, connect(socket), client, () => {}))
await once(relay.listen(Number(port), '127.0.0.1'), 'listening')
const [code] = await once(spawn(program, args, { stdio: 'inherit' }), 'exit')
process.exit(code ?? 1)
