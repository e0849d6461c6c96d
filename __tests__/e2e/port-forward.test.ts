// Opens tunnels in this process to a real pod, whose container runtime words the errors.
import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { type AddressInfo, connect as connectTcp } from 'node:net'
import { pipeline } from 'node:stream'
import { text } from 'node:stream/consumers'
import { expect } from '@jest/globals'
import { load } from 'js-yaml'
import { NoResponseError, sendCheckRequest } from '../../src/checks/io/http-request.js'
import { listenOnLoopback } from '../../src/checks/io/local-forward.js'
import { connect } from '../../src/cluster/access/connect.js'
import { Api } from '../../src/cluster/api.js'
import { Client } from '../../src/cluster/client.js'
import { openPortForward, TunnelError } from '../../src/cluster/port-forward.js'
import { EventStream } from '../../src/events/event-stream.js'
import { systemClock as clock } from '../../src/model/clock.js'
import { systemRandom as random } from '../../src/model/random.js'
import { parseSettings } from '../../src/settings/parse.js'
import { coreObject, scenario, type TestContext } from './support/index.js'

const [HTTP_PORT, ECHO_PORT, SILENT_PORT, CLOSED_PORT] = [8080, 8081, 8082, 8083]
const signal = new AbortController().signal

async function startPod(t: TestContext): Promise<void> {
  const script = `mkdir -p /tmp/www; echo hello >/tmp/www/index.html
    nc -ll -p ${ECHO_PORT} -e cat & nc -ll -p ${SILENT_PORT} -e true &
    exec httpd -f -p ${HTTP_PORT} -h /tmp/www`
  const container = {
    name: 'app',
    image: 'lab.test/app:1',
    command: ['sh', '-c', script],
    readinessProbe: { tcpSocket: { port: HTTP_PORT }, periodSeconds: 1 },
  }
  const spec = { terminationGracePeriodSeconds: 0, containers: [container] }
  await t.apply(coreObject('Pod', 'web', { spec }))
  await t.kubectl('wait pod/web --for=condition=Ready --timeout=90s')
}

async function signIn(t: TestContext, kubeconfig = t.lab.kubeconfig) {
  const inputs: Record<string, string> = { manifests: 'app.yaml', kubeconfig }
  const settings = parseSettings((name) => inputs[name] ?? '')
  const { reporter } = new EventStream(clock)
  const host = { cwd: t.workspace, env: { PATH: process.env.PATH }, kill: process.kill }
  const connection = await connect(settings, { host, clock, reporter })
  t.defer(() => connection.close())
  const api = new Api(new Client(connection, { policy: settings, clock, random, reporter }), signal)
  const tunnelTo =
    (port: number, pod = 'web') =>
    (limited: AbortSignal) =>
      openPortForward(api, { namespace: t.namespace, pod, port }, limited)
  const get = (port: number, pod?: string) =>
    sendCheckRequest(
      { url: new URL('http://web/'), method: 'GET', headers: {} },
      {
        ...{ env: {}, redactor: reporter.redactor, clock, signal },
        ...{ connect: tunnelTo(port, pod), timeoutMs: 30_000, maxBodyBytes: 1000 },
      },
    ).catch((error: unknown) => error)
  return { tunnelTo, get, connection }
}

const digest = (data: string) => createHash('sha256').update(data).digest('hex')

async function checkTrafficAndFaults(t: TestContext): Promise<void> {
  const { tunnelTo, get, connection } = await signIn(t)
  let pooledCount = 0
  const { agent } = await connection.getAccess(signal)
  agent.on('free', () => pooledCount++)

  expect(await get(HTTP_PORT)).toMatchObject({ status: 200, body: 'hello\n' })
  expect(await get(CLOSED_PORT)).toStrictEqual(
    new NoResponseError(`pod web refused the connection to localhost:${CLOSED_PORT}`),
  )
  expect(await get(SILENT_PORT)).toBeInstanceOf(NoResponseError)
  const missingPod = await get(HTTP_PORT, 'gone')
  expect(missingPod).toBeInstanceOf(TunnelError)
  expect(missingPod).toMatchObject({ status: 404 })
  // Another request could take a pooled connection just before the tunnel closes it.
  expect(pooledCount).toBe(0)

  // Without a length, the response ends only when the tunnel does.
  const web = await listenOnLoopback(tunnelTo(HTTP_PORT), signal)
  t.defer(web.close)
  const client = connectTcp(web.port, '127.0.0.1')
  client.write('GET / HTTP/1.0\r\n\r\n')
  expect(await text(client)).toMatch(/^HTTP\/1.1 200 OK.*hello\n$/s)

  const echo = await listenOnLoopback(tunnelTo(ECHO_PORT), signal)
  t.defer(echo.close)
  const sent = randomBytes(2_000_000).toString('hex')
  const echoClient = connectTcp(echo.port, '127.0.0.1').setEncoding('utf8')
  echoClient.write(sent)
  let received = ''
  for await (const chunk of echoClient) if ((received += chunk).length >= sent.length) break
  expect(digest(received)).toBe(digest(sent))
  expect([...web.tunnelErrors, ...echo.tunnelErrors]).toEqual([])
}

async function checkPermissionsPluginAndProxy(t: TestContext): Promise<void> {
  const asDeployer = async (verbs: string[]) =>
    signIn(t, await t.kubeconfigFor([{ apiGroups: [''], resources: ['pods/portforward'], verbs }]))
  const [allowed, forbidden] = [await asDeployer(['get']), await asDeployer(['create'])]

  expect(await allowed.get(HTTP_PORT)).toMatchObject({ status: 200 })
  expect(await forbidden.get(HTTP_PORT)).toMatchObject({
    status: 403,
    message: expect.stringContaining(
      `without permission to get pods/portforward in ${t.namespace}`,
    ),
  })

  // The plugin's first token is rejected.
  await t.kubectl('create rolebinding editor --clusterrole=edit --user=oidc:editor')
  const plugin = t.write(
    'plugin',
    `#!/bin/sh
    if [ -e used ]; then token=${t.oidcToken({ subject: 'editor' })}; else token=expired; fi
    touch used
    echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential",
      "status": {"token": "'$token'"}}'`,
    0o755,
  )
  const exec = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: plugin }
  const kubeconfig = t.kubeconfig({ user: { exec } })
  const proxied: { destroy(): void }[] = []
  const proxy = createServer().on('connect', ({ url = '' }, socket) => {
    proxied.push(socket)
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    pipeline(socket, connectTcp(Number(url.split(':')[1]), '127.0.0.1'), socket, () => undefined)
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  t.defer(() => proxy.close())
  const config = load(readFileSync(kubeconfig, 'utf8')) as { clusters: [{ cluster: object }] }
  const { port } = proxy.address() as AddressInfo
  Object.assign(config.clusters[0].cluster, { 'proxy-url': `http://127.0.0.1:${port}` })
  const { get, tunnelTo } = await signIn(t, JSON.stringify(config))

  expect(await get(HTTP_PORT)).toMatchObject({ status: 200 })

  const tunnel = await tunnelTo(ECHO_PORT)(signal)
  for (const socket of proxied) socket.destroy()
  await expect(text(tunnel)).rejects.toBeInstanceOf(TunnelError)
}

// One scenario, because Jest refuses a dynamic import once a concurrent test of the file has ended.
scenario(
  'port-forward works like any request, and tells its own faults from the app',
  async (t) => {
    await startPod(t)
    await checkTrafficAndFaults(t)
    await checkPermissionsPluginAndProxy(t)
  },
)
