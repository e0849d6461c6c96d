import { join } from 'node:path'
import { isOnPath, runProgram } from '../run-program.mjs'
import { ensureCached } from './cache.mjs'

const KUBERNETES_PACKAGES = ['kubernetes-server', 'kubernetes-node', 'kubernetes-client']
const REQUIRED_PACKAGES = ['etcd', 'kubernetes-helm', 'kustomize']
const OPTIONAL_PACKAGES = ['actionlint', 'act']
const TRAFFIC_PACKAGES = ['traefik=3.7', 'coredns', 'prometheus']

export function findConda() {
  return ['micromamba', 'conda'].find(isOnPath)
}

/**
 * Fetches Kubernetes and the client tools from conda-forge. Returns the folders of the programs.
 */
export async function fetchFromConda(conda, kubernetesVersion) {
  const kubernetes = KUBERNETES_PACKAGES.map((name) => `${name}=${kubernetesVersion}`)
  const required = await createEnvironment(conda, [...kubernetes, ...REQUIRED_PACKAGES])
  const optional = await createEnvironment(conda, OPTIONAL_PACKAGES).catch((error) => {
    process.stderr.write(
      `lab: continuing without ${OPTIONAL_PACKAGES.join(' and ')}: ${error.message}\n`,
    )
    return undefined
  })
  return optional ? [required, optional] : [required]
}

/** Fetches Traefik, CoreDNS, Prometheus and, if given a version, kube-proxy. Returns their folder. */
export function fetchTrafficFromConda(conda, kubeProxyVersion) {
  const kubeProxy = kubeProxyVersion ? [`kubernetes-node=${kubeProxyVersion}`] : []
  return createEnvironment(conda, [...TRAFFIC_PACKAGES, ...kubeProxy])
}

async function createEnvironment(conda, contents) {
  const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge']
  const prefix = await ensureCached({ source: 'conda-forge', contents }, (folder) =>
    runProgram(conda, ['create', ...flags, '--prefix', folder, ...contents]),
  )
  return join(prefix, 'bin')
}
