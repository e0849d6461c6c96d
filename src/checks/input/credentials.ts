import type { Redactor } from '../../redact/redactor.js'
import type { Check } from '../core/check.js'

// Redacting these would hide ordinary words from the log, and protect nothing.
const PUBLIC_HEADER = /^(accept(-.*)?|content-type|cache-control|host|origin|user-agent)$/

/** Registers the values of a check's headers with the redactor, because they may be credentials. */
export function registerHeaders(redactor: Redactor, check: Check): void {
  if (check.kind === 'run') return
  for (const [name, value] of Object.entries(check.headers)) {
    if (PUBLIC_HEADER.test(name)) continue
    // An app that logs a credential usually leaves out the scheme, or decodes it.
    const [, scheme, credential = value] = /^(basic|bearer|token) +(.+)/i.exec(value) ?? []
    redactor.addSecret(credential)
    if (scheme?.toLowerCase() !== 'basic') continue
    const userAndPassword = Buffer.from(credential, 'base64').toString()
    redactor.addSecret(userAndPassword.slice(userAndPassword.indexOf(':') + 1))
  }
}
