import { existsSync, readdirSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { isDynamicPattern } from 'tinyglobby'
import type { Host } from '../../model/host.js'
import type { Problem } from '../../model/problem.js'
import { suggest } from '../../model/suggest.js'

/** Returns the problem for a `manifests` entry that matches nothing, with the most likely fix. */
export function explainNoMatch(entry: string, host: Host): Problem {
  return {
    reason: 'InvalidInput',
    message: `manifests: "${entry}" matches no file or folder`,
    next: suggestFix(entry, host),
  }
}

function suggestFix(entry: string, { cwd, env }: Host): string {
  if (/^https?:\/\//.test(entry)) {
    return 'download it in an earlier step, and give the path of the file.'
  }
  if (env.GITHUB_ACTIONS && listFolder(cwd).length === 0) {
    return 'the workspace is empty: add a step with actions/checkout before this one.'
  }
  const similar = suggest(basename(entry), listFolder(dirname(resolve(cwd, entry))))
  if (similar && !isDynamicPattern(entry)) return `did you mean "${join(dirname(entry), similar)}"?`
  if (entry.startsWith('- ')) return 'write one path per line, with no dash before it.'
  if (/[,\s]/.test(entry)) return 'write one path per line (in a workflow, under "manifests: |").'
  if (entry.includes('\\')) return 'write the path with forward slashes.'
  return `check the path, which is relative to ${cwd}.`
}

function listFolder(folder: string): string[] {
  return existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder) : []
}
