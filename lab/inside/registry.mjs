// An OCI registry that serves BusyBox under any name, so that containerd's pull errors are real.
// The image tag selects the response:
//   missing*    404
//   denied*     401
//   flaky*      503 for 5 s after the tag is first requested, then the image
//   any other   the image, which sleeps by default and has all of BusyBox (sh, httpd, …) on PATH
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
import { REGISTRY_PORT } from '../network.mjs'

const BUILD_LAYER_SCRIPT = `
  mkdir -p /run/image/bin && cd /run/image && mkdir -m 1777 tmp
  cp "$(command -v busybox)" bin/
  for applet in $(busybox --list | grep -vx busybox); do ln -s busybox "bin/$applet"; done
  tar -c .`

/**
 * Builds the image. Returns a function that finds a blob by digest, or the manifest for any tag.
 */
function buildImage() {
  const blobs = new Map()
  function store(kind, body) {
    const mediaType = `application/vnd.oci.image.${kind}`
    const digest = `sha256:${createHash('sha256').update(body).digest('hex')}`
    const descriptor = { mediaType, digest, size: Buffer.byteLength(body) }
    blobs.set(digest, { ...descriptor, body })
    return descriptor
  }
  const storeJson = (kind, value) => store(`${kind}.v1+json`, JSON.stringify(value))

  const archive = execFileSync('sh', ['-ec', BUILD_LAYER_SCRIPT], { maxBuffer: 2 ** 26 })
  const layer = store('layer.v1.tar', archive)
  const config = storeJson('config', {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config: { Env: ['PATH=/bin'], Cmd: ['sh', '-c', 'trap exit TERM; sleep 1000000 & wait'] },
    rootfs: { type: 'layers', diff_ids: [layer.digest] },
  })
  const mediaType = 'application/vnd.oci.image.manifest.v1+json'
  const manifest = storeJson('manifest', { schemaVersion: 2, mediaType, config, layers: [layer] })
  return (reference) => blobs.get(reference) ?? blobs.get(manifest.digest)
}

export function startRegistry() {
  const findBlob = buildImage()
  const firstRequestTimes = new Map()
  function errorStatusFor(tag) {
    if (!firstRequestTimes.has(tag)) firstRequestTimes.set(tag, performance.now())
    if (tag.startsWith('missing')) return 404
    if (tag.startsWith('denied')) return 401
    if (tag.startsWith('flaky') && performance.now() - firstRequestTimes.get(tag) < 5000) return 503
    return undefined
  }

  createServer((request, response) => {
    const reference = request.url.split('?')[0].split('/').pop()
    const status = errorStatusFor(reference)
    if (status) return response.writeHead(status, { 'www-authenticate': 'Basic realm="lab"' }).end()
    const { mediaType, digest, size, body } = findBlob(reference)
    const headers = {
      'content-type': mediaType,
      'content-length': size,
      'docker-content-digest': digest,
    }
    response.writeHead(200, headers).end(body)
  }).listen(REGISTRY_PORT, '127.0.0.1')
}
