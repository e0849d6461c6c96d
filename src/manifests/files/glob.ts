import { type Dirent, existsSync, readdirSync } from 'node:fs'
import { resolve } from 'node:path'
import { globSync, isDynamicPattern } from 'tinyglobby'
import type { Host } from '../../model/host.js'

/** All paths are absolute. */
export interface GlobResult {
  /** Files and folders. */
  matches: string[]
  /** The broken links, and the empty or unreadable folders, that the search came across. */
  deadEnds: string[]
}

/** Finds what a path or a glob matches. */
export function expandGlob(pattern: string, { cwd }: Host): GlobResult {
  const path = resolve(cwd, pattern)
  if (existsSync(path)) return { matches: [path], deadEnds: [] }
  if (!isDynamicPattern(pattern)) return { matches: [], deadEnds: [] }

  // tinyglobby passes over dead ends silently, so they are noted as it lists each folder.
  const deadEnds: string[] = []
  function listFolder(folder: string): Dirent[] {
    let entries: Dirent[] = []
    try {
      entries = readdirSync(folder, { withFileTypes: true })
    } finally {
      if (entries.length === 0) deadEnds.push(resolve(folder))
    }
    const links = entries.filter((entry) => entry.isSymbolicLink() && !entry.name.startsWith('.'))
    const paths = links.map(({ name }) => resolve(folder, name))
    deadEnds.push(...paths.filter((link) => !existsSync(link)))
    return entries
  }

  // With a pattern such as `../*/app.yaml`, tinyglobby misses the matches inside its own `cwd`. So
  // the search starts from the folders at the start of the pattern.
  const base = /^[^*?[{(]*\//.exec(pattern)?.[0] ?? ''
  const matches = globSync(pattern.slice(base.length), {
    cwd: resolve(cwd, base),
    absolute: true,
    onlyFiles: false,
    expandDirectories: false,
    ignore: ['**/node_modules/**'],
    fs: { readdirSync: listFolder as unknown as typeof readdirSync },
  })
  return { matches: matches.map((match) => resolve(match)).sort(), deadEnds: deadEnds.sort() }
}
