import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

function cacheRoot() {
  const { KUBE_ROLLOUT_LAB_CACHE, XDG_CACHE_HOME } = process.env
  const userCacheFolder = XDG_CACHE_HOME || join(homedir(), '.cache')
  return resolve(KUBE_ROLLOUT_LAB_CACHE || join(userCacheFolder, 'kube-rollout-lab'))
}

/**
 * Returns the cache folder that holds `contents`. On a cache miss, `fill(folder, tempFolder)`
 * creates the folder, which is then moved into place atomically. An interrupted or concurrent
 * download therefore cannot leave a partial folder in the cache.
 */
export async function ensureCached({ source, contents }, fill) {
  const key = createHash('sha256').update(contents.join()).digest('hex').slice(0, 8)
  const folder = join(cacheRoot(), `${source}-${key}`)
  if (existsSync(folder)) return folder

  process.stderr.write(`lab: fetching ${contents.join(', ')} (${source}) into ${folder}\n`)
  mkdirSync(cacheRoot(), { recursive: true })
  const tempFolder = mkdtempSync(`${folder}.partial-`)
  try {
    await fill(join(tempFolder, 'result'), tempFolder)
    if (!existsSync(folder)) renameSync(join(tempFolder, 'result'), folder)
  } finally {
    rmSync(tempFolder, { recursive: true, force: true })
  }
  return folder
}
