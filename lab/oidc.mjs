// The OIDC issuer that the lab's API server trusts. Tests use it in place of GitHub's issuer.
import { createPublicKey, randomUUID, sign } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'

/** This address is reachable only inside the lab's network namespace. */
export const OIDC_ISSUER = 'https://127.0.0.1:5001'
/** The only audience that the API server accepts. */
export const OIDC_AUDIENCE = 'lab'
/** The API server adds this prefix to a token's subject to form the user name. */
export const OIDC_USER_PREFIX = 'oidc:'

const readSigningKey = (lab) => readFileSync(join(lab.folder, 'oidc.key'))

/** Returns a signed ID token. A negative `lifetimeSeconds` produces a token that has expired. */
export function mintToken(lab, { subject, audience = OIDC_AUDIENCE, lifetimeSeconds = 300 }) {
  const now = Math.floor(Date.now() / 1000)
  const times = { iat: now, exp: now + lifetimeSeconds }
  const claims = { iss: OIDC_ISSUER, aud: audience, sub: subject, jti: randomUUID(), ...times }
  const signingInput = [{ alg: 'RS256', typ: 'JWT', kid: 'lab' }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.')
  return `${signingInput}.${sign('sha256', Buffer.from(signingInput), readSigningKey(lab)).toString('base64url')}`
}

/** Serves the issuer's discovery document and its public key. */
export function startOidcIssuer(lab) {
  const key = createPublicKey(readSigningKey(lab)).export({ format: 'jwk' })
  const discovery = { issuer: OIDC_ISSUER, jwks_uri: `${OIDC_ISSUER}/keys` }
  const keys = { keys: [{ ...key, kid: 'lab', alg: 'RS256', use: 'sig' }] }
  const { hostname, port } = new URL(OIDC_ISSUER)
  createServer({ cert: lab.cert, key: lab.key }, (request, response) => {
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify(request.url === '/keys' ? keys : discovery))
  }).listen(Number(port), hostname)
}
