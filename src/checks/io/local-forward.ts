import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { finished } from 'node:stream/promises'
import pLimit from 'p-limit'
import { TunnelError } from '../../cluster/port-forward.js'
import { createAbortScope } from '../../model/abort.js'

/** A port of 127.0.0.1 whose connections each lead through a tunnel of their own. */
export interface LocalForward {
  port: number
  /** The first faults of the tunnels themselves. A client that saw one says nothing about the app. */
  tunnelErrors: TunnelError[]
  /** Stops listening, and closes every connection. */
  close(): void
}

type Connect = (signal: AbortSignal) => Promise<Duplex>

// Each tunnel is a connection to the API server. A client beyond this limit waits for its turn.
const MAX_TUNNELS = 128
const MAX_CONNECTIONS = 1024
const MAX_RECORDED_ERRORS = 10

/** Listens on a free port of 127.0.0.1 until it is closed or `signal` aborts. */
export async function listenOnLoopback(
  connect: Connect,
  signal: AbortSignal,
): Promise<LocalForward> {
  signal.throwIfAborted()
  const scope = createAbortScope(signal)
  const limit = pLimit(MAX_TUNNELS)
  const tunnelErrors: TunnelError[] = []

  const server = createServer({ noDelay: true }, (client) => {
    const connection = createAbortScope(scope.signal)
    connection.signal.addEventListener('abort', () => client.destroy())
    client.on('error', () => undefined).once('close', () => connection.abort())
    limit(relay, client, connect, connection.signal).catch((error: unknown) => {
      if (connection.signal.aborted) return
      if (error instanceof TunnelError && tunnelErrors.length < MAX_RECORDED_ERRORS) {
        tunnelErrors.push(error)
      }
      // After a clean close, a client could take a partial response for a whole one.
      client.resetAndDestroy()
    })
  })
  server.maxConnections = MAX_CONNECTIONS
  server.listen({ host: '127.0.0.1', port: 0, signal: scope.signal })
  await once(server, 'listening', { signal: scope.signal })
  const { port } = server.address() as AddressInfo
  return { port, tunnelErrors, close: () => scope.abort() }
}

async function relay(client: Socket, connect: Connect, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted()
  const tunnel = await connect(signal)
  client.pipe(tunnel).pipe(client)
  await finished(tunnel, { writable: false, signal })
}
