import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { afterAll } from '@jest/globals'
import { loadManifests, type ManifestRequest } from '../../src/manifests/load.js'
import type { Host } from '../../src/model/host.js'
import { ProblemError, type Note, type SourcePosition } from '../../src/model/problem.js'

const root = realpathSync(mkdtempSync(join(tmpdir(), 'manifests-')))
afterAll(() => rmSync(root, { recursive: true, force: true }))

/** A folder with these files in it, or with this text as app.yaml. */
export function workspace(
  files: string | Record<string, string | Buffer>,
  host: Partial<Host> = {},
) {
  const cwd = mkdtempSync(join(root, 'case-'))
  const contents = typeof files === 'string' ? { 'app.yaml': files } : files
  for (const [name, content] of Object.entries(contents)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true })
    writeFileSync(join(cwd, name), content, { mode: name.startsWith('bin/') ? 0o755 : 0o644 })
  }
  const notices: Note[] = []
  const warnings: Note[] = []
  const abort = new AbortController()
  const context = {
    host: { cwd, env: {}, ...host },
    signal: abort.signal,
    reporter: { notice: notices.push.bind(notices), warning: warnings.push.bind(warnings) },
  }
  const load = (request: Partial<ManifestRequest> = {}) =>
    loadManifests(
      { manifests: ['app.yaml'], images: [], imagePullSecrets: [], ...request },
      context,
    )
  const objects = async (request?: Partial<ManifestRequest>) =>
    (await load(request)).map(({ object }) => object)

  /** `k8s/web.yaml:21`. */
  const at = (position?: SourcePosition) =>
    position && [relative(cwd, position.file), position.line].filter(Boolean).join(':')

  return {
    cwd,
    context,
    abort,
    notices,
    warnings,
    load,
    objects,
    at,
    names: async (...manifests: string[]) =>
      (await objects({ manifests })).map(({ metadata }) => metadata.name),
    async problems(request?: Partial<ManifestRequest>) {
      const error = await load(request).then(
        () => new Error('Nothing was refused.'),
        (error) => error,
      )
      if (!(error instanceof ProblemError)) throw error
      return error.problems.map((problem) => ({ ...problem, at: at(problem.position) }))
    },
  }
}

/** Three lines, to which a test adds fields. */
export const head = (name = 'a', kind = 'Widget', apiVersion = 'example.com/v1') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}}\n`

/** Its container's fields start on line 9. */
export const deployment = (container = 'image: web:1', name = 'web') =>
  `${head(name, 'Deployment', 'apps/v1')}spec:
  template:
    spec:
      containers:
        - name: app
${container.replace(/^/gm, '          ')}
`
