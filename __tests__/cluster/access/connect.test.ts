import { once } from 'node:events'
import { rmSync } from 'node:fs'
import https from 'node:https'
import { delimiter, dirname } from 'node:path'
import { describe, expect, test } from '@jest/globals'
import {
  base64,
  ca,
  createCertificate,
  serverCertificate,
  buildKubeconfig,
  listen,
  neverAborted,
  openConnection,
  httpPort,
  catchProblem,
  writeFile,
} from './fixtures.js'

const clientCertificate = createCertificate('alice')
const withoutCa = { 'certificate-authority-data': null }

describe('the system trust store', () => {
  const file = writeFile('trusted/company.pem', `not a certificate\n${ca.cert}`)
  const config = buildKubeconfig({ cluster: withoutCa })

  test.each([
    { SSL_CERT_FILE: file },
    { SSL_CERT_DIR: ['/missing', dirname(file)].join(delimiter) },
    { NODE_EXTRA_CA_CERTS: file },
  ])('is used if the kubeconfig names no authority (%#)', async (env) => {
    const { get } = await openConnection(config, { env })
    expect((await get()).headers.host).toHaveLength(1)
  })

  test('does not trust an authority that is not in it', async () => {
    const { get } = await openConnection(config)
    await expect(get()).rejects.toMatchObject({ code: expect.stringMatching(/^UNABLE_TO_/) })
  })

  test('is not used if the kubeconfig names an authority', async () => {
    const cluster = { 'certificate-authority-data': base64(clientCertificate.cert) }
    const env = { SSL_CERT_FILE: file }
    const { get } = await openConnection(buildKubeconfig({ cluster }), { env })
    await expect(get()).rejects.toMatchObject({ code: expect.stringMatching(/^UNABLE_TO_/) })
  })
})

describe('credentials', () => {
  test('sends a token and redacts it', async () => {
    const { get, redactedSecrets } = await openConnection(
      buildKubeconfig({ user: { token: 'the-token\n' } }),
    )
    expect((await get()).headers.authorization).toEqual(['Bearer the-token'])
    expect(redactedSecrets).toEqual(['the-token'])
  })

  test('sends a user name and password with Basic authentication', async () => {
    const { get, redactedSecrets } = await openConnection(
      buildKubeconfig({ user: { username: 'u', password: 'sesame' } }),
    )
    expect((await get()).headers.authorization).toEqual([`Basic ${base64('u:sesame')}`])
    expect(redactedSecrets).toEqual(['sesame', base64('u:sesame')])
  })

  test("resolves certificate paths relative to the kubeconfig's folder", async () => {
    const user = { 'client-certificate': '../alice.crt', 'client-key': '../alice.key' }
    const cluster = { ...withoutCa, 'certificate-authority': '../authority.crt' }
    const { get, redactedSecrets } = await openConnection(
      writeFile('sub/config', buildKubeconfig({ user, cluster })),
    )
    expect((await get()).client).toBe('alice')
    expect(redactedSecrets).toContain(clientCertificate.key)
  })

  test.each([
    [
      {
        'client-certificate-data': base64(clientCertificate.cert),
        'client-key-data': base64(serverCertificate.key),
      },
      /pair/,
    ],
    [{ 'client-certificate-data': base64(clientCertificate.cert) }, /pair/],
    [{ token: 'two\nlines' }, /line break/],
  ])('rejects a malformed credential (%#)', async (user, message) => {
    const { get } = await openConnection(buildKubeconfig({ user }))
    expect((await catchProblem(get())).message).toMatch(message)
  })

  test('reads a tokenFile again after a minute or a 401, and keeps the token if the file is deleted', async () => {
    const tokenFile = writeFile('token', 'first\n')
    const { connection, clock, authorization } = await openConnection(
      buildKubeconfig({ user: { tokenFile } }),
    )
    expect(await authorization()).toBe('Bearer first')
    writeFile('token', 'second')
    await clock.advance(60_000)
    expect(await authorization()).toBe('Bearer second')
    writeFile('token', 'third')
    connection.invalidate(await connection.getAccess(neverAborted))
    expect(await authorization()).toBe('Bearer third')
    rmSync(tokenFile)
    await clock.advance(60_000)
    expect(await authorization()).toBe('Bearer third')
  })

  test('sends impersonation headers', async () => {
    const user = {
      as: 'zoë',
      'as-uid': '7',
      'as-groups': ['a', 'b'],
      'as-user-extra': { 'example.com/team': ['x', 'y'] },
    }
    const { get } = await openConnection(buildKubeconfig({ user }))
    expect((await get()).headers).toMatchObject({
      'impersonate-user': [Buffer.from('zoë').toString('latin1')],
      'impersonate-uid': ['7'],
      'impersonate-group': ['a', 'b'],
      'impersonate-extra-example.com%2fteam': ['x', 'y'],
    })
  })

  test('sends no credentials over plain HTTP', async () => {
    const cluster = { server: `http://127.0.0.1:${httpPort}` }
    const text = buildKubeconfig({ cluster, user: { token: 'the-token' } })
    expect((await (await openConnection(text)).get()).headers.authorization).toBeUndefined()
    const problem = await catchProblem(openConnection({ kubeconfig: text, oidcAudience: 'k8s' }))
    expect(problem.message).toMatch(/unencrypted/)
  })
})

describe('TLS', () => {
  test.each([
    [{ 'tls-server-name': 'cluster.test' }, 'cluster.test'],
    [{ 'tls-server-name': '127.0.0.1' }, false],
    [{ ...withoutCa, 'insecure-skip-tls-verify': true }, false],
    [{ 'certificate-authority-data': base64(serverCertificate.cert) }, false],
  ])('accepts the server certificate (%#)', async (cluster, servername) => {
    const { get } = await openConnection(buildKubeconfig({ cluster }))
    expect((await get()).servername).toBe(servername)
  })

  test.each([
    [withoutCa, expect.stringMatching(/^UNABLE_TO_/)],
    [
      { 'certificate-authority-data': base64(clientCertificate.cert) },
      expect.stringMatching(/^UNABLE_TO_/),
    ],
    [{ 'tls-server-name': 'other.test' }, 'ERR_TLS_CERT_ALTNAME_INVALID'],
    [{ 'tls-server-name': '127.0.0.2' }, 'ERR_TLS_CERT_ALTNAME_INVALID'],
  ])('rejects the server certificate on every attempt (%#)', async (cluster, code) => {
    const { get } = await openConnection(buildKubeconfig({ cluster }))
    await expect(get()).rejects.toMatchObject({ code })
    await expect(get()).rejects.toMatchObject({ code })
  })

  test('reuses a connection, and resumes its TLS session for new connections', async () => {
    const { get } = await openConnection(buildKubeconfig())
    const first = await get()
    const concurrent = await Promise.all(Array.from({ length: 20 }, get))
    expect(new Set(concurrent.map(({ port }) => port)).size).toBe(20)
    expect(concurrent.filter(({ resumed }) => !resumed).map(({ port }) => port)).toEqual([
      first.port,
    ])
  })

  test('fails a pending request when the connection is closed', async () => {
    const silent = https.createServer(serverCertificate)
    const server = `https://127.0.0.1:${await listen(silent)}`
    const { connection, get } = await openConnection(buildKubeconfig({ cluster: { server } }))
    const pending = get()
    await once(silent, 'request')
    connection.close()
    await expect(pending).rejects.toThrow()
  })
})
