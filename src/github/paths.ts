import { existsSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, sep } from 'node:path'
import type { Host } from '../model/host.js'

/**
 * Returns a file's path within its repository, or undefined if the file is outside the workspace.
 * The path is relative to the outermost Git checkout, because `actions/checkout` with `path:` puts
 * the repository in a subfolder of the workspace.
 */
export function toRepositoryPath(
  file: string,
  { env, cwd }: Pick<Host, 'env' | 'cwd'>,
): string | undefined {
  const workspace = [env.GITHUB_WORKSPACE, cwd].find((folder) => folder && contains(folder, file))
  if (!workspace) return undefined
  let root = workspace
  for (let folder = dirname(file); contains(workspace, folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) root = folder
    if (folder === dirname(folder)) break
  }
  return relative(root, file).replaceAll(sep, '/')
}

function contains(folder: string, path: string): boolean {
  const relativePath = relative(folder, path)
  return isAbsolute(path) && !isAbsolute(relativePath) && relativePath.split(sep)[0] !== '..'
}
