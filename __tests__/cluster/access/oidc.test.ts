import https from 'node:https'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from '@jest/globals'
import { readJwtExpiry } from '../../../src/cluster/access/credential.js'
import {
  base64,
  serverCertificate,
  createJwt,
  buildKubeconfig,
  listen,
  neverAborted,
  openConnection,
  catchProblem,
} from './fixtures.js'

describe('oidc-audience', () => {
  const options = {
    kubeconfig: buildKubeconfig({ user: { token: 'stored' } }),
    oidcAudience: 'k8s',
  }

  test('keeps a valid token for an hour, without waiting for a slow issuer', async () => {
    const issued: string[] = []
    const session = await openConnection(options, {
      async idToken(audience) {
        await session.clock.sleep(8000)
        issued.push(createJwt(audience, session.clock.now() / 1000 + 300))
        return issued.at(-1)!
      },
    })
    const { clock, authorization, redactedSecrets } = session
    expect(await clock.run(authorization())).toBe(`Bearer ${createJwt('k8s', 308)}`)
    while (clock.now() < 3_600_000) {
      await clock.advance(20_000)
      expect(readJwtExpiry(String(await authorization()))).toBeGreaterThan(clock.date().getTime())
    }
    expect(issued.length).toBeLessThan(25)
    expect(redactedSecrets).toEqual(issued)
  })

  test('keeps the old token while renewals fail, until it expires', async () => {
    const tokens = [createJwt('only', 300)]
    const idToken = async () => tokens.pop() ?? Promise.reject(new Error('503'))
    const { clock, authorization } = await openConnection(options, { idToken })
    for (; clock.now() < 290_000; await clock.advance(10_000)) {
      expect(await authorization()).toBe(`Bearer ${createJwt('only', 300)}`)
    }
    await clock.advance(10_000)
    expect(await catchProblem(clock.run(authorization()))).toMatchObject({
      reason: 'Unauthorized',
      detail: '503',
    })
  })

  test('does not fetch a token for every request when the clocks are skewed', async () => {
    let fetches = 0
    const { authorization } = await openConnection(options, {
      idToken: async () => createJwt(`${fetches++}`, -600),
    })
    expect(await authorization()).toBe(await authorization())
    expect(fetches).toBe(1)
  })

  test('retries when the issuer hangs', async () => {
    const responses = [new Promise<string>(() => {}), Promise.resolve('second')]
    const { clock, authorization } = await openConnection(options, {
      idToken: () => responses.shift()!,
    })
    expect(await clock.run(authorization())).toBe('Bearer second')
  })

  test('names the missing permission', async () => {
    expect(await catchProblem(openConnection(options))).toMatchObject({
      reason: 'Unauthorized',
      next: expect.stringContaining('id-token: write'),
    })
  })
})

describe('the oidc auth-provider', () => {
  async function connectWithProvider(config: object) {
    let issued = 0
    const provider = https.createServer(serverCertificate, async (request, response) => {
      const form = new URLSearchParams(await text(request))
      const isKnownClient = request.headers.authorization === `Basic ${base64('app:app-secret')}`
      if (request.url === '/.well-known/openid-configuration') {
        response.end(JSON.stringify({ token_endpoint: `${issuer}token` }))
      } else if (isKnownClient && form.get('refresh_token') === `refresh-${issued}`) {
        issued++
        response.end(
          JSON.stringify({ id_token: `id-${issued}`, refresh_token: `refresh-${issued}` }),
        )
      } else {
        response.writeHead(400).end('{"error":"invalid_grant"}')
      }
    })
    const issuer = `https://127.0.0.1:${await listen(provider)}/`
    const settings = {
      'idp-issuer-url': issuer,
      'idp-certificate-authority': 'authority.crt',
      'client-id': 'app',
      'client-secret': 'app-secret',
      'refresh-token': 'refresh-0',
      ...config,
    }
    return openConnection(
      buildKubeconfig({ user: { 'auth-provider': { name: 'oidc', config: settings } } }),
    )
  }

  test('uses the stored token, then each new refresh token in turn', async () => {
    const stored = createJwt('me', 300)
    const { connection, clock, authorization, redactedSecrets } = await connectWithProvider({
      'id-token': stored,
    })
    expect(await authorization()).toBe(`Bearer ${stored}`)
    await clock.advance(300_000)
    expect(await authorization()).toBe('Bearer id-1')
    connection.invalidate(await connection.getAccess(neverAborted))
    expect(await authorization()).toBe('Bearer id-2')
    expect(redactedSecrets).toEqual(expect.arrayContaining(['app-secret', 'refresh-2', 'id-2']))
  })

  test.each([
    [{ 'refresh-token': 'revoked' }, /responded with 400/],
    [{ 'refresh-token': null }, /no refresh-token/],
  ])('reports why an expired token cannot be refreshed with %j', async (config, message) => {
    const { authorization } = await connectWithProvider({
      'id-token': createJwt('me', -1),
      ...config,
    })
    expect((await catchProblem(authorization())).message).toMatch(message)
  })
})
