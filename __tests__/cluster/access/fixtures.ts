// Certificates, local servers and kubeconfigs for the tests in this folder.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import type { AddressInfo, Server, Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { json } from 'node:stream/consumers'
import type { TLSSocket } from 'node:tls'
import { afterAll } from '@jest/globals'
import { connect, type ConnectOptions } from '../../../src/cluster/access/connect.js'
import type { Connection } from '../../../src/cluster/connection.js'
import type { Host } from '../../../src/model/host.js'
import { ProblemError } from '../../../src/model/problem.js'
import { EventStream } from '../../../src/events/event-stream.js'
import { FakeClock } from '../../support/fake-clock.js'

export const tempFolder = mkdtempSync(join(tmpdir(), 'access-'))
export const neverAborted = new AbortController().signal
const cleanups: (() => unknown)[] = [() => rmSync(tempFolder, { recursive: true })]
afterAll(() => cleanups.reverse().forEach((cleanup) => cleanup()))

export const base64 = (text: string | Buffer) => Buffer.from(text).toString('base64')

export function writeFile(name: string, content: string | Buffer) {
  const path = join(tempFolder, name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content, { mode: 0o755 })
  return path
}

/** Writes NAME.crt and NAME.key. The certificate is self-signed unless `signer` names another. */
export function createCertificate(name: string, signer?: string) {
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}
    -addext subjectAltName=IP:127.0.0.1,DNS:cluster.test -out ${name}.crt -keyout ${name}.key
    ${signer ? `-CA ${signer}.crt -CAkey ${signer}.key` : ''}`
  execFileSync('openssl', command.trim().split(/\s+/), { cwd: tempFolder, stdio: 'pipe' })
  const read = (extension: string) => readFileSync(join(tempFolder, name + extension), 'utf8')
  return { cert: read('.crt'), key: read('.key') }
}

export const ca = createCertificate('authority')
export const serverCertificate = createCertificate('server', 'authority')

/** Starts `server` on a free loopback port until the tests end, and returns the port. */
export async function listen(server: Server) {
  server.on('connection', (socket: Socket) => {
    socket.on('error', () => socket.destroy())
    cleanups.push(() => socket.destroy())
  })
  cleanups.push(() => server.close())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return (server.address() as AddressInfo).port
}

function echoRequest(
  { socket, headersDistinct }: http.IncomingMessage,
  response: http.ServerResponse,
) {
  const tlsSocket = socket as Partial<TLSSocket>
  const received = {
    headers: headersDistinct,
    port: socket.remotePort,
    client: tlsSocket.getPeerCertificate?.().subject?.CN,
    resumed: tlsSocket.isSessionReused?.(),
    servername: tlsSocket.servername,
  }
  response.end(JSON.stringify(received))
}

// Both servers respond with the headers and TLS details of the request.
export const httpPort = await listen(http.createServer(echoRequest))
export const httpsPort = await listen(
  https.createServer(
    { ...serverCertificate, requestCert: true, rejectUnauthorized: false },
    echoRequest,
  ),
)

/** Builds a kubeconfig for the HTTPS server above, with the given fields added or replaced. */
export function buildKubeconfig({ cluster = {}, user = {}, context = {} } = {}) {
  const server = `https://127.0.0.1:${httpsPort}`
  return JSON.stringify({
    'current-context': 'main',
    contexts: [{ name: 'main', context: { cluster: 'one', user: 'me', ...context } }],
    clusters: [
      {
        name: 'one',
        cluster: { server, 'certificate-authority-data': base64(ca.cert), ...cluster },
      },
    ],
    users: [{ name: 'me', user }],
  })
}

/** Connects with a fake clock. A string is taken as the `kubeconfig` input. */
export async function openConnection(options: ConnectOptions | string, host: Partial<Host> = {}) {
  const clock = new FakeClock()
  const { reporter } = new EventStream(clock)
  const redactedSecrets: string[] = []
  reporter.redactor.onCredential((credential) => redactedSecrets.push(credential))
  const connection = await connect(
    typeof options === 'string' ? { kubeconfig: options } : options,
    {
      host: { cwd: tempFolder, env: {}, ...host },
      clock,
      reporter,
    },
  )
  cleanups.push(connection.close)
  return {
    connection,
    clock,
    redactedSecrets,
    get: () => get(connection),
    authorization: async () => (await connection.getAccess(neverAborted)).headers.Authorization,
  }
}

async function get(connection: Connection) {
  const { server } = connection
  const client = server.protocol === 'https:' ? https : http
  const [response] = await once(
    client.get(server, await connection.getAccess(neverAborted)),
    'response',
  )
  return (await json(response)) as {
    headers: Record<string, string[]>
    port: number
    client?: string
    resumed?: boolean
    servername?: string
  }
}

/** Returns the first problem of the ProblemError that `work` must reject with. */
export async function catchProblem(work: Promise<unknown>) {
  const error = await work.catch((error: unknown) => error)
  if (error instanceof ProblemError) return error.problems[0]!
  throw new Error(`Expected a ProblemError, not ${String(error)}`)
}

/** Creates a JWT that expires `seconds` after a FakeClock's start time. */
export function createJwt(subject: string, seconds: number) {
  const claims = { sub: subject, exp: new FakeClock().date().getTime() / 1000 + seconds }
  return `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`
}
