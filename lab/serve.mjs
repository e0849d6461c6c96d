import { once } from 'node:events'

/**
 * Makes `server` listen on a free port of 127.0.0.1. In the result, `cut` drops every open
 * connection, and `close` does the same and also stops listening.
 */
export async function serve(server) {
  const sockets = new Set()
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const cut = () => sockets.forEach((socket) => socket.destroy())
  return {
    port: server.address().port,
    cut,
    close() {
      server.close()
      cut()
    },
  }
}
