import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { runTool } from './external-tools.js'
import type { TestContext } from './test-context.js'

/** The inputs that deploy the chart that `writeChart` writes. */
export const CHART = { chart: 'chart', release: 'shop' }

/** Writes a chart's files, by their paths in it. `Chart.yaml` gets only the fields beyond the required ones. */
export function writeChart(t: TestContext, files: Record<string, string>, folder = 'chart'): void {
  const name = folder === 'chart' ? 'app' : folder.split('/').at(-1)
  const metadata = `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${files['Chart.yaml'] ?? ''}`
  for (const [path, text] of Object.entries({ ...files, 'Chart.yaml': metadata })) {
    t.write(`${folder}/${path}`, text)
  }
}

/** Runs helm in the workspace, with none of the user's own settings. */
export function runHelm(t: TestContext, ...args: string[]): Promise<string> {
  const env = { HOME: t.folder(), KUBECONFIG: t.lab.kubeconfig, HELM_NAMESPACE: t.namespace }
  return runTool('helm', args, { cwd: t.workspace, env })
}

/** Serves HTTP on 127.0.0.1 until the scenario ends, and returns the host and port. */
export async function serve(t: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener)
  t.defer(() => server.close().closeAllConnections())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return `127.0.0.1:${(server.address() as AddressInfo).port}`
}

/** Starts an OCI registry that has `archive` as version 1.0.0 of a chart, and returns its reference. */
export async function serveOciChart(t: TestContext, archive: Buffer): Promise<string> {
  const blobs = new Map<string, { mediaType: string; digest: string; body: Buffer }>()
  const store = (mediaType: string, body: Buffer) => {
    const digest = `sha256:${createHash('sha256').update(body).digest('hex')}`
    blobs.set(digest, { mediaType, digest, body })
    return { mediaType, digest, size: body.length }
  }
  const json = (value: object) => Buffer.from(JSON.stringify(value))
  const metadata = json({ apiVersion: 'v2', name: 'app', version: '1.0.0' })
  const manifest = store(
    'application/vnd.oci.image.manifest.v1+json',
    json({
      schemaVersion: 2,
      config: store('application/vnd.cncf.helm.config.v1+json', metadata),
      layers: [store('application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive)],
    }),
  )

  const host = await serve(t, ({ url = '' }, response) => {
    const reference = url.split('/').at(-1) ?? ''
    if (url.includes('/tags/list')) return response.end(json({ tags: ['1.0.0'] }))
    const blob = blobs.get(reference === '1.0.0' ? manifest.digest : reference)
    if (!blob) return response.writeHead(404).end()
    const headers = {
      'content-type': blob.mediaType,
      'content-length': blob.body.length,
      'docker-content-digest': blob.digest,
    }
    return response.writeHead(200, headers).end(blob.body)
  })
  return `oci://${host}/charts/app`
}
