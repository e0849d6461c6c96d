/** The parts of `repository:tag@digest`. The repository includes the registry host. */
export interface ImageReference {
  repository: string
  tag?: string
  digest?: string
}

const HOST = /^([a-z\d]([a-z\d.-]*[a-z\d])?|\[[\da-f:]+\])(:\d+)?$/i
const PATH_COMPONENT = /^[a-z\d]+((\.|__?|-+)[a-z\d]+)*$/
const TAG = /^\w[\w.-]{0,127}$/
const DIGEST = /^(sha256:[\da-f]{64}|sha384:[\da-f]{96}|sha512:[\da-f]{128})$/

/**
 * Splits an image reference without validating it. A parser that follows the reference grammar
 * would reject the placeholders that manifests contain, such as `IMAGE` or `web:${TAG}`.
 */
export function parseImageReference(text: string): ImageReference {
  const atSign = text.indexOf('@')
  const name = atSign < 0 ? text : text.slice(0, atSign)
  // A colon before the last slash belongs to the registry's port.
  const colon = name.indexOf(':', name.lastIndexOf('/') + 1)
  return {
    repository: colon < 0 ? name : name.slice(0, colon),
    ...(colon >= 0 && { tag: name.slice(colon + 1) }),
    ...(atSign >= 0 && { digest: text.slice(atSign + 1) }),
  }
}

/** Returns a repository's fully qualified name: `nginx` becomes `docker.io/library/nginx`. */
export function normalizeRepository(repository: string): string {
  const { host = 'docker.io', path } = splitHost(repository)
  const registry = host.toLowerCase().replace(/^index\.docker\.io$/, 'docker.io')
  const isOfficialImage = registry === 'docker.io' && path.length === 1
  return [registry, ...(isOfficialImage ? ['library'] : []), ...path].join('/')
}

function splitHost(repository: string): { host?: string; path: string[] } {
  const [first = '', ...rest] = repository.split('/')
  const isHost = rest.length > 0 && /[.:]|^localhost$/.test(first)
  return isHost ? { host: first, path: rest } : { path: [first, ...rest] }
}

/** Returns how to fix a reference that is malformed or has no tag or digest, or else undefined. */
export function validateImageReference({
  repository,
  tag,
  digest,
}: ImageReference): string | undefined {
  const { host, path } = splitHost(repository)
  if ([repository, tag, digest].includes('')) {
    return 'part of the image reference is empty: check that the variable or step output that it uses is set.'
  }
  // If the tag contains a slash, as a branch name may, its colon ends up in the path.
  if (path.join('/').includes(':') || (tag !== undefined && !TAG.test(tag))) {
    return 'use a tag of up to 128 letters, digits, dots, dashes and underscores.'
  }
  if (/[A-Z]/.test(path.join('/'))) return 'write the repository in lower case.'
  if ((host && !HOST.test(host)) || !path.every((part) => PATH_COMPONENT.test(part))) {
    return 'write repo:tag, repo@digest or old-repo=new-repo:tag, one per line.'
  }
  if (digest !== undefined && !DIGEST.test(digest)) {
    return 'write the digest as sha256: followed by 64 hexadecimal digits.'
  }
  return (tag ?? digest) ? undefined : 'add a :tag or an @digest.'
}
