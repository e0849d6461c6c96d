import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import type { Host } from '../../model/host.js'
import { ProblemError } from '../../model/problem.js'
import { findKustomization, KUSTOMIZATION_NAMES } from '../kustomize/inputs.js'
import { expandGlob } from './glob.js'
import { explainNoMatch } from './no-match.js'

/** A file to read or a kustomization to build. */
export interface InputFile {
  /**
   * A `discovered` file came from a folder or a glob, so it might not be a manifest. A `dead-end` is
   * a broken link, or an empty or unreadable folder, where manifests may be missing.
   */
  type: 'stdin' | 'explicit' | 'discovered' | 'kustomization' | 'dead-end'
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
      const next = `pass "${relative(host.cwd, dirname(path)) || '.'}" as chart instead, and set release.`
      rejectEntry('a Helm chart', path, next)
    }
    if (!isFolder(path)) {
      if (MANIFEST_EXTENSION.test(path)) return [{ type: 'discovered', path }]
      return existsSync(path) ? [] : [{ type: 'dead-end', path }]
    }

    // A symbolic link to a parent folder would cause an endless loop.
    const realPath = realpathSync(path)
    if (visited.has(realPath)) return []
    visited.add(realPath)
    const names = readdirSync(path)
    // Git keeps no empty folder, so this is a failed render or a submodule that is not checked out.
    if (names.length === 0) return [{ type: 'dead-end', path }]
    return names
      .filter((name) => !name.startsWith('.') && name !== 'node_modules')
      .sort()
      .flatMap((name) => discoverFiles(join(path, name)))
  }

  const path = resolve(host.cwd, entry)
  if (existsSync(path)) return resolveExplicitPath(path)
  const { matches, deadEnds } = expandGlob(entry, host)
  if (matches.length === 0) throw new ProblemError(explainNoMatch(entry, host))
  const files = matches
    .filter(isIncluded)
    .flatMap((match) => (isFolder(match) ? resolveExplicitPath(match) : discoverFiles(match)))
  files.push(...deadEnds.filter(isIncluded).map((path) => ({ type: 'dead-end' as const, path })))
  // `**` matches both a folder and the files in it, so there may be duplicates.
  return [...new Map(files.map((file) => [file.path, file])).values()]
}

function isKustomization(path: string): boolean {
  return KUSTOMIZATION_NAMES.includes(basename(path))
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory()
}
