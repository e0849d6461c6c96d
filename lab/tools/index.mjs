import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { chooseKubernetesVersion, chooseNewerKubeProxy } from '../kubernetes-version.mjs'
import { fetchFromConda, fetchTrafficFromConda, findConda } from './conda.mjs'
import { fetchFromDebian } from './debian.mjs'
import { fetchReleases, fetchTrafficReleases } from './upstream-releases.mjs'

/**
 * Downloads the lab's programs, unless they are already cached. In the result, `findProgram(name)`
 * returns a program's path in the cache, or `undefined` if the program is not there.
 */
export async function fetchTools() {
  const { conda, mirror } = chooseSource()
  const { version, release } = chooseKubernetesVersion()
  const [kubernetesFolders, debian] = await Promise.all([
    conda ? fetchFromConda(conda, version) : fetchReleases(mirror, release),
    fetchFromDebian(),
  ])
  const programFolders = [...debian.programFolders, ...kubernetesFolders]
  const findProgram = (name) => programFolders.map((folder) => join(folder, name)).find(existsSync)
  return { ...debian, programFolders, findProgram }
}

/** Downloads the large programs that only tests with traffic need. Returns their folder. */
export function fetchTrafficTools() {
  const { conda, mirror } = chooseSource()
  const { version, release } = chooseNewerKubeProxy() ?? {}
  return conda ? fetchTrafficFromConda(conda, version) : fetchTrafficReleases(mirror, release)
}

function chooseSource() {
  const mirror = process.env.KUBE_ROLLOUT_LAB_MIRROR
  return { mirror, conda: mirror ? undefined : findConda() }
}
