import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { globSync, isDynamicPattern } from 'tinyglobby'
import type { Host } from '../../model/host.js'
import { ProblemError } from '../../model/problem.js'
import { findKustomization, KUSTOMIZATION_NAMES } from '../kustomize/inputs.js'
import { explainNoMatch } from './no-match.js'

/** A file to read or a kustomization to build. */
export interface InputFile {
  /** A `discovered` file came from a folder or a glob, so it might not be a manifest. */
  type: 'stdin' | 'explicit' | 'discovered' | 'kustomization'
  /** An absolute path, or `-` for standard input. */
  path: string
}

const MANIFEST_EXTENSION = /\.(ya?ml|json)$/i

/** Returns the files that one entry of the `manifests` input matches, in kubectl's order. */
export function findInputFiles(entry: string, excluded: string[], host: Host): InputFile[] {
  if (entry === '-') return [{ type: 'stdin', path: '-' }]
  const visited = new Set<string>()
  const isIncluded = (path: string): boolean =>
    !excluded.some((other) => path === other || path.startsWith(other + sep))

  function rejectEntry(description: string, path: string, next: string): never {
    const message = `manifests: "${entry}" contains ${description} (${relative(host.cwd, path)})`
    throw new ProblemError({ reason: 'InvalidInput', message, next })
  }

  function resolveExplicitPath(path: string): InputFile[] {
    const kustomization = isFolder(path) ? findKustomization(path) : isKustomization(path) && path
    if (kustomization) return [{ type: 'kustomization', path: kustomization }]
    return isFolder(path) ? discoverFiles(path) : [{ type: 'explicit', path }]
  }

  // This does not use a glob, whose sorted matches put `a.yaml` before `a/z.yaml`. kubectl sorts
  // each folder separately, which gives the opposite order.
  function discoverFiles(path: string): InputFile[] {
    if (!isIncluded(path)) return []
    if (isKustomization(path)) {
      const next = `specify the one folder to build, such as "${relative(host.cwd, dirname(path)) || '.'}", to avoid deploying every overlay.`
      rejectEntry('a kustomization', path, next)
    }
    if (basename(path) === 'Chart.yaml' && existsSync(join(dirname(path), 'templates'))) {
      const next = 'render the chart with helm template, and deploy the output instead.'
      rejectEntry('a Helm chart', path, next)
    }
    if (!isFolder(path)) return MANIFEST_EXTENSION.test(path) ? [{ type: 'discovered', path }] : []

    // A symbolic link to a parent folder would cause an endless loop.
    const realPath = realpathSync(path)
    if (visited.has(realPath)) return []
    visited.add(realPath)
    return readdirSync(path)
      .filter((name) => !name.startsWith('.') && name !== 'node_modules')
      .sort()
      .flatMap((name) => discoverFiles(join(path, name)))
  }

  const path = resolve(host.cwd, entry)
  if (existsSync(path)) return resolveExplicitPath(path)
  const matches = expandGlob(entry, host)
  if (matches.length === 0) throw new ProblemError(explainNoMatch(entry, host))
  const files = matches
    .filter(isIncluded)
    .flatMap((match) => (isFolder(match) ? resolveExplicitPath(match) : discoverFiles(match)))
  // `**` matches both a folder and the files in it, so there may be duplicates.
  return [...new Map(files.map((file) => [file.path, file])).values()]
}

/** Returns the absolute paths of the files and folders that a path or a glob matches. */
export function expandGlob(pattern: string, { cwd }: Host): string[] {
  const path = resolve(cwd, pattern)
  if (existsSync(path)) return [path]
  if (!isDynamicPattern(pattern)) return []
  // With a pattern such as `../*/app.yaml`, tinyglobby misses the matches inside its own `cwd`. So
  // the search starts from the folders at the start of the pattern.
  const base = /^[^*?[{(]*\//.exec(pattern)?.[0] ?? ''
  return globSync(pattern.slice(base.length), {
    cwd: resolve(cwd, base),
    absolute: true,
    onlyFiles: false,
    expandDirectories: false,
    ignore: ['**/node_modules/**'],
  })
    .map((match) => resolve(match))
    .sort()
}

function isKustomization(path: string): boolean {
  return KUSTOMIZATION_NAMES.includes(basename(path))
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory()
}
