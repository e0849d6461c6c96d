import { X509Certificate } from 'node:crypto'

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g

/** Returns the PEM certificates in a text, which may be in base64, as a webhook's `caBundle` is. */
export function certificatesIn(text: string): X509Certificate[] {
  const decoded = Buffer.from(text, 'base64').toString('latin1')
  return (`${text}\n${decoded}`.match(CERTIFICATE) ?? []).flatMap((pem) => {
    try {
      return [new X509Certificate(pem)]
    } catch {
      return []
    }
  })
}

/** Whether one of the certificates in `text` has signed one of `certificates`. */
export function hasIssuerOf(text: string, certificates: readonly X509Certificate[]): boolean {
  return certificatesIn(text).some(({ publicKey }) =>
    certificates.some((certificate) => certificate.verify(publicKey)),
  )
}
