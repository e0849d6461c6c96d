// Finds the placeholders that were probably meant to be filled. The API server accepts most of
// them, so `${DB_PASSWORD}` would silently become the password.
import { findContainerImages } from '../../model/containers.js'
import { formatFieldPath } from '../../model/field-path.js'
import { digMap, type FieldPath, scalarsOf } from '../../model/json.js'
import { CRD } from '../../model/kinds.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import { BARE_PLACEHOLDER, PLACEHOLDERS } from '../../model/variable.js'
import type { FieldIssue } from './validate.js'

const HOST_FIELD = /^(hosts?|hostnames?|dnsNames|externalName)$/
/** The base64 of `${`, whatever follows it. */
const ENCODED_PLACEHOLDER_START = /^JH[s-v]/

/** Returns a warning for each Secret value, image and host that still has a `${NAME}`. */
export function findUnfilledPlaceholders(object: KubeObject): FieldIssue[] {
  const kind = groupKindOf(object)
  if (kind === 'Secret') return findInSecret(object)
  const images = findContainerImages(object).map(({ path, image }) => ({ path, text: image }))
  const hosts = kind === CRD ? [] : findHosts(object)
  return [...images, ...hosts].flatMap(({ path, text }) => {
    const [match] = text.matchAll(PLACEHOLDERS)
    if (!match) return []
    const [placeholder, , name] = match
    const message = `${formatFieldPath(path)} still has the placeholder ${placeholder}`
    return { path, message, next: `to fill it, add ${name} to vars.` }
  })
}

/** The messages do not quote the placeholder, because it is the Secret's value. */
function findInSecret(secret: KubeObject): FieldIssue[] {
  return ['stringData', 'data'].flatMap((field) =>
    Object.entries(digMap(secret, field)).flatMap(([key, value]) => {
      if (typeof value !== 'string') return []
      const isEncoded = field === 'data' && ENCODED_PLACEHOLDER_START.test(value)
      const text = isEncoded ? Buffer.from(value, 'base64').toString() : value
      if (!BARE_PLACEHOLDER.test(text.trim())) return []
      const next = isEncoded
        ? 'vars cannot fill base64, which secretGenerator also writes: put the placeholder in stringData, and add its name to vars.'
        : 'to fill it, add its name to vars.'
      return { path: [field, key], message: `a value in ${field} is still a placeholder`, next }
    }),
  )
}

function findHosts({ spec }: KubeObject): { path: FieldPath; text: string }[] {
  return scalarsOf(spec, ['spec']).flatMap(([path, value]) => {
    const field = path.findLast((key) => typeof key === 'string') ?? ''
    return typeof value === 'string' && HOST_FIELD.test(field) ? { path, text: value } : []
  })
}
