import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { afterAll } from '@jest/globals'
import { loadManifests, type ManifestRequest } from '../../src/manifests/load.js'
import type { Host } from '../../src/model/host.js'
import { ProblemError, type Note, type SourcePosition } from '../../src/model/problem.js'
import { Redactor } from '../../src/redact/redactor.js'

const root = realpathSync(mkdtempSync(join(tmpdir(), 'manifests-')))
afterAll(() => rmSync(root, { recursive: true, force: true }))

/**
 * Creates a temporary folder with these files, or with this text as app.yaml, and returns helpers
 * that load manifests from it.
 */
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
    reporter: {
      notice: notices.push.bind(notices),
      warning: warnings.push.bind(warnings),
      redactor: new Redactor(),
    },
  }
  const loadAll = (request: Partial<ManifestRequest> = {}) =>
    loadManifests(
      {
        manifests: ['app.yaml'],
        vars: [],
        images: [],
        keepImages: false,
        imagePullSecrets: [],
        ...request,
      },
      context,
    )
  const load = async (request?: Partial<ManifestRequest>) => (await loadAll(request)).manifests
  const objects = async (request?: Partial<ManifestRequest>) =>
    (await load(request)).map(({ object }) => object)

  /** Formats a position as `k8s/web.yaml:21`. */
  const at = (position?: SourcePosition) =>
    position && [relative(cwd, position.file), position.line].filter(Boolean).join(':')

  return {
    cwd,
    context,
    abort,
    notices,
    warnings,
    loadAll,
    load,
    objects,
    at,
    /** Loads these entries and returns the names of their objects. */
    names: async (...manifests: string[]) =>
      (await objects({ manifests })).map(({ metadata }) => metadata.name),
    /** Expects loading to fail, and returns the problems with each position formatted as `at`. */
    async problems(request?: Partial<ManifestRequest>) {
      const error = await load(request).then(
        () => new Error('Expected loading to fail, but it succeeded.'),
        (error) => error,
      )
      if (!(error instanceof ProblemError)) throw error
      return error.problems.map((problem) => ({ ...problem, at: at(problem.position) }))
    },
  }
}

/** Returns one copy of `value` made through JSON, and one made with `structuredClone`. */
export const copiesOf = <T>(value: T): T[] => [
  JSON.parse(JSON.stringify(value)),
  structuredClone(value),
]

/** The first three lines of an object. A test can append more fields. */
export const objectHeader = (name = 'a', kind = 'Widget', apiVersion = 'example.com/v1') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}}\n`

/** A Deployment with one container. The given container fields start on line 9. */
export const deployment = (container = 'image: web:1', name = 'web') =>
  `${objectHeader(name, 'Deployment', 'apps/v1')}spec:
  template:
    spec:
      containers:
        - name: app
${container.replace(/^/gm, '          ')}
`
