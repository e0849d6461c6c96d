import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const PROJECT_ROOT = fileURLToPath(new URL('../../..', import.meta.url))

/** Copies the installable files and the bundles under test into `folder`, and returns `folder`. */
export function copyProject(folder: string): string {
  for (const file of ['action.yml', 'package.json', 'package-lock.json', 'LICENSE']) {
    cpSync(join(PROJECT_ROOT, file), join(folder, file))
  }
  const dist = process.env.KUBE_ROLLOUT_DIST || join(PROJECT_ROOT, 'dist')
  cpSync(dist, join(folder, 'dist'), { recursive: true })
  return folder
}
