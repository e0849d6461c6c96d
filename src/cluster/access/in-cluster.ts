// client-node's `loadFromCluster` does not check that it runs in a pod, and outside one it uses the
// host name "undefined". It also switches to plain HTTP if the port is 80, 8001 or 8080.
import { existsSync, readFileSync } from 'node:fs'
import { isIPv6 } from 'node:net'
import { join } from 'node:path'
import type { Host } from '../../model/host.js'
import { ProblemError } from '../../model/problem.js'
import { KubeconfigMap } from './kubeconfig-map.js'

const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount'

/** Builds a kubeconfig that uses the service account of the pod that this process runs in. */
export function buildInClusterKubeconfig(
  env: Host['env'],
  folder = SERVICE_ACCOUNT_FOLDER,
): KubeconfigMap {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env
  if (!host || !port || !existsSync(join(folder, 'token'))) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message:
        'the kubeconfig input is in-cluster, but this is not a pod with a service account token',
      next: 'run in a pod that has automountServiceAccountToken enabled, or provide a kubeconfig.',
    })
  }
  const name = 'in-cluster'
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`
  const namespaceFile = join(folder, 'namespace')
  const namespace = existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : ''
  const config = {
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    clusters: [{ name, cluster: { server, 'certificate-authority': 'ca.crt' } }],
    users: [{ name, user: { tokenFile: 'token' } }],
  }
  return new KubeconfigMap(config, 'kubeconfig', { folder })
}
