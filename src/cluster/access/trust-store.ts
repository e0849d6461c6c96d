// Without a certificate authority in the kubeconfig, kubectl trusts the system's certificates. Node
// trusts only its own list, so it would reject a company's authority that is installed on the runner.
import { readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import tls from 'node:tls'
import type { Host } from '../../model/host.js'

// Where the common Linux distributions keep their certificates, and where kubectl looks for them.
const BUNDLE_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
]
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs']

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g

/** Returns the system's certificate authorities and Node's own, in PEM. */
export function readTrustedAuthorities(env: Host['env']): string[] {
  const bundles = env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLE_FILES
  const folders = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : FOLDERS
  const texts = [
    bundles.map(readIfPossible).find(Boolean) ?? '',
    ...folders.flatMap(listIfPossible).map(readIfPossible),
    ...readThroughNode(env),
  ]
  // Most certificates occur several times, and parsing one is slow. The sources wrap lines differently.
  const certificates = texts.flatMap((text) => text.match(PEM_CERTIFICATE) ?? [])
  return [...new Map(certificates.map((pem) => [pem.replace(/\s/g, ''), pem])).values()]
}

/** An explicit list replaces Node's defaults, so they have to be part of it. */
function readThroughNode({ NODE_EXTRA_CA_CERTS: extraFile }: Host['env']): string[] {
  // Node has this since 22.15. It is the only way to read the stores of macOS and Windows.
  const { getCACertificates } = tls as { getCACertificates?: (type: string) => string[] }
  return [
    ...(getCACertificates?.('system') ?? []),
    ...(getCACertificates?.('default') ?? tls.rootCertificates),
    extraFile ? readIfPossible(extraFile) : '',
  ]
}

function readIfPossible(file: string): string {
  try {
    return readFileSync(file, 'utf8')
  } catch {
    return ''
  }
}

function listIfPossible(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name))
  } catch {
    return []
  }
}
