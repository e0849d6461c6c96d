// client-node sends only `as`, and does not encode it as UTF-8. It ignores as-uid, as-groups and
// as-user-extra, so the deploy would run with other permissions than kubectl has.
import type { Access } from '../connection.js'
import type { KubeconfigMap } from './kubeconfig-map.js'

/** Builds the Impersonate-* headers from a user's as, as-uid, as-groups and as-user-extra. */
export function readImpersonationHeaders(user: KubeconfigMap): Access['headers'] {
  const extra = user.map('as-user-extra')
  const valuesBySuffix: [string, (string | undefined)[]][] = [
    ['User', [user.string('as')]],
    ['Uid', [user.string('as-uid')]],
    ['Group', user.strings('as-groups')],
    ...extra
      .keys()
      .map((key): [string, string[]] => [`Extra-${escapeHeaderName(key)}`, extra.strings(key)]),
  ]
  const headers: Access['headers'] = {}
  for (const [suffix, optionalValues] of valuesBySuffix) {
    const values = optionalValues.filter((value) => value !== undefined)
    if (values.some((value) => /\p{Cc}/u.test(value))) {
      throw user.invalidInput('a name to impersonate contains a line break or a control character')
    }
    // Node sends each character of a header as one byte, but the server decodes headers as UTF-8.
    const encoded = values.map((value) => Buffer.from(value).toString('latin1'))
    if (encoded.length > 0) headers[`Impersonate-${suffix}`] = encoded
  }
  if (Object.keys(headers).length > 0 && !user.string('as')) {
    throw user.invalidInput(
      'as-uid, as-groups and as-user-extra need a user to impersonate',
      "set `as` to that user's name.",
    )
  }
  return headers
}

/** A header name cannot contain parentheses, which encodeURIComponent does not escape. */
function escapeHeaderName(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29')
}
