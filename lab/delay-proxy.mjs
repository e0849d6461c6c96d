import { connect, createServer } from 'node:net'
import { serve } from './serve.mjs'

/**
 * Starts a TCP proxy to the lab's API server that adds `roundTripMs` to every round trip. This
 * simulates the latency between a hosted runner and a cloud cluster.
 */
export function startDelayProxy(lab, roundTripMs) {
  const afterDelay = (callback) => setTimeout(callback, roundTripMs / 2)
  function relay(from, to) {
    from.setNoDelay()
    from.on('data', (bytes) => afterDelay(() => to.write(bytes)))
    from.on('close', () => afterDelay(() => to.end()))
    from.on('error', () => to.destroy())
  }
  return serve(
    createServer((client) => {
      const server = connect(lab.port, '127.0.0.1')
      relay(client, server)
      relay(server, client)
    }),
  )
}
