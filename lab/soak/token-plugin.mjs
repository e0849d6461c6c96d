// An exec credential plugin. Its first token has already expired, and later tokens last 15 s. It
// omits `expirationTimestamp`, so the client learns that a token has expired only from a 401.
import { existsSync, writeFileSync } from 'node:fs'
import { mintToken } from '../oidc.mjs'

const [folder, firstCallMarkerFile] = process.argv.slice(2)
const lifetimeSeconds = existsSync(firstCallMarkerFile) ? 15 : -60
writeFileSync(firstCallMarkerFile, '')
const status = { token: mintToken({ folder }, { subject: 'soak', lifetimeSeconds }) }
console.log(
  JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status }),
)
