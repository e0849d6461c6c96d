// The libraries for proxies are loaded on first use, which only a run of the bundle can test.
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import http from 'node:http'
import net from 'node:net'
import { join } from 'node:path'
import { type Duplex, pipeline } from 'node:stream'
import { expect } from '@jest/globals'
import { kubeconfigText } from '../../lab/lab.mjs'
import { configMap, liveData, scenario } from './support/index.js'

type OpenTunnel = (socket: Duplex) => void

const PROXIES: Record<string, (openTunnel: OpenTunnel) => net.Server> = {
  http: (openTunnel) =>
    http.createServer().on('connect', (_, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      openTunnel(socket)
    }),
  socks5: (openTunnel) =>
    net.createServer((socket) => {
      // The replies: no authentication is needed, and the tunnel is open.
      socket.once('data', () => {
        socket.write(Buffer.from([5, 0]))
        socket.once('data', () => {
          socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]))
          openTunnel(socket)
        })
      })
    }),
}

for (const [scheme, createProxy] of Object.entries(PROXIES)) {
  scenario(`the action and the command reach the cluster through ${scheme}://`, async (t) => {
    let tunnels = 0
    const proxy = createProxy((socket) => {
      tunnels++
      pipeline(socket, net.connect(t.lab.port, '127.0.0.1'), socket, () => socket.destroy())
    })
    t.defer(() => void proxy.close())
    await once(proxy.listen(0, '127.0.0.1'), 'listening')
    const url = `${scheme}://127.0.0.1:${(proxy.address() as net.AddressInfo).port}`
    const kubeconfig = join(t.workspace, 'proxied-kubeconfig')
    writeFileSync(kubeconfig, kubeconfigText(t.lab).replace('"server":', `"proxy-url":"${url}",$&`))

    await t.given(configMap({ via: scheme }), {}, { kubeconfig })
    expect(await liveData(t)).toEqual({ via: scheme })
    expect(tunnels).toBeGreaterThan(0)

    tunnels = 0
    const stdin = configMap({})
    const { code } = await t.cli(['plan', '-', '-n', t.namespace], { kubeconfig, stdin })
    expect(code).toBe(0)
    expect(tunnels).toBeGreaterThan(0)
  })
}
