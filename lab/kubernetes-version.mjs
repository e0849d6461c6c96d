/** The supported minor versions, each with the official release that the lab downloads for it. */
const RELEASES = new Map([
  ['1.29', 'v1.29.4'],
  ['1.30', 'v1.30.3'],
  ['1.31', 'v1.31.4'],
  ['1.32', 'v1.32.3'],
  ['1.33', 'v1.33.4'],
  ['1.34', 'v1.34.3'],
])
const DEFAULT_VERSION = '1.34'

/** Returns the Kubernetes version that a new lab runs, such as `1.34` with release `v1.34.3`. */
export function chooseKubernetesVersion(environment = process.env) {
  const version = environment.KUBE_ROLLOUT_LAB_KUBERNETES || DEFAULT_VERSION
  const release = RELEASES.get(version)
  if (!release) {
    const supported = [...RELEASES.keys()].join(', ')
    throw new Error(`KUBE_ROLLOUT_LAB_KUBERNETES is "${version}", but must be one of ${supported}.`)
  }
  return { version, release }
}

/** Whether the lab runs at least this version of Kubernetes, such as `1.30`. */
export function isKubernetesAtLeast(minimum) {
  return chooseKubernetesVersion().version.localeCompare(minimum, 'en', { numeric: true }) >= 0
}

/**
 * Returns the version of a kube-proxy to use instead of the lab's own, if there is a need. Before
 * Kubernetes 1.31, its nftables mode is alpha, and uses a type of set that not every kernel has.
 */
export function chooseNewerKubeProxy() {
  const version = '1.31'
  return isKubernetesAtLeast(version) ? undefined : { version, release: RELEASES.get(version) }
}
