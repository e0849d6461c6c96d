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
import { connect, type ConnectRequest } from '../../../src/cluster/access/connect.js'
import type { Connection } from '../../../src/cluster/connection.js'
import type { Host } from '../../../src/model/host.js'
import { ProblemError } from '../../../src/model/problem.js'
import { EventStream } from '../../../src/events/event-stream.js'
import { FakeClock } from '../../support/fake-clock.js'

export const folder = mkdtempSync(join(tmpdir(), 'access-'))
export const never = new AbortController().signal
const cleanups: (() => unknown)[] = [() => rmSync(folder, { recursive: true })]
afterAll(() => cleanups.reverse().forEach((cleanup) => cleanup()))

export const base64 = (text: string | Buffer) => Buffer.from(text).toString('base64')

export function write(name: string, content: string | Buffer) {
  const path = join(folder, name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content, { mode: 0o755 })
  return path
}

/** Self-signed, unless it names the certificate that signs it. */
export function certificate(name: string, signer?: string) {
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}
    -addext subjectAltName=IP:127.0.0.1,DNS:cluster.test -out ${name}.crt -keyout ${name}.key
    ${signer ? `-CA ${signer}.crt -CAkey ${signer}.key` : ''}`
  execFileSync('openssl', command.trim().split(/\s+/), { cwd: folder, stdio: 'pipe' })
  const read = (ending: string) => readFileSync(join(folder, name + ending), 'utf8')
  return { cert: read('.crt'), key: read('.key') }
}

export const authority = certificate('authority')
export const identity = certificate('server', 'authority')

export async function listen(server: Server) {
  server.on('connection', (socket: Socket) => {
    socket.on('error', () => socket.destroy())
    cleanups.push(() => socket.destroy())
  })
  cleanups.push(() => server.close())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return (server.address() as AddressInfo).port
}

function echo({ socket, headersDistinct }: http.IncomingMessage, response: http.ServerResponse) {
  const secure = socket as Partial<TLSSocket>
  const seen = {
    headers: headersDistinct,
    port: socket.remotePort,
    client: secure.getPeerCertificate?.().subject?.CN,
    resumed: secure.isSessionReused?.(),
    servername: secure.servername,
  }
  response.end(JSON.stringify(seen))
}

/** Each answers with what it saw of the request. */
export const plainPort = await listen(http.createServer(echo))
export const port = await listen(
  https.createServer({ ...identity, requestCert: true, rejectUnauthorized: false }, echo),
)

export function kubeconfig({ cluster = {}, user = {}, context = {} } = {}) {
  const server = `https://127.0.0.1:${port}`
  return JSON.stringify({
    'current-context': 'main',
    contexts: [{ name: 'main', context: { cluster: 'one', user: 'me', ...context } }],
    clusters: [
      {
        name: 'one',
        cluster: { server, 'certificate-authority-data': base64(authority.cert), ...cluster },
      },
    ],
    users: [{ name: 'me', user }],
  })
}

export async function open(request: ConnectRequest | string, host: Partial<Host> = {}) {
  const clock = new FakeClock()
  const { reporter } = new EventStream(clock)
  const credentials: string[] = []
  reporter.redactor.onCredential((credential) => credentials.push(credential))
  const connection = await connect(
    typeof request === 'string' ? { kubeconfig: request } : request,
    {
      host: { cwd: folder, env: {}, ...host },
      clock,
      reporter,
    },
  )
  cleanups.push(connection.close)
  return {
    connection,
    clock,
    credentials,
    get: () => get(connection),
    authorization: async () => (await connection.access(never)).headers.Authorization,
  }
}

async function get(connection: Connection) {
  const { server } = connection
  const client = server.protocol === 'https:' ? https : http
  const [response] = await once(client.get(server, await connection.access(never)), 'response')
  return (await json(response)) as {
    headers: Record<string, string[]>
    port: number
    client?: string
    resumed?: boolean
    servername?: string
  }
}

export async function problemOf(work: Promise<unknown>) {
  const error = await work.catch((error: unknown) => error)
  if (error instanceof ProblemError) return error.problems[0]!
  throw new Error(`Expected a ProblemError, not ${String(error)}`)
}

/** Expires so many seconds after a FakeClock's start. */
export function jwt(subject: string, seconds: number) {
  const claims = { sub: subject, exp: new FakeClock().date().getTime() / 1000 + seconds }
  return `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`
}
