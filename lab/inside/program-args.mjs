import { NODE_IP } from '../network.mjs'
import { OIDC_AUDIENCE, OIDC_ISSUER, OIDC_USER_PREFIX } from '../oidc.mjs'

const ETCD_URL = 'http://127.0.0.1:2379'
const CONTROLLER_FLAGS = {
  kubeconfig: 'kubeconfig',
  'leader-elect': false,
  'secure-port': 0,
  'kube-api-qps': 1000,
  'kube-api-burst': 2000,
}

const toFlags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`)

/** Returns the command-line arguments of each program that the lab runs, by program name. */
export function programArgs({ folder, port }) {
  return {
    containerd: toFlags({ config: 'containerd.toml' }),
    // The inner half of the relay from the host to the API server (see supervise.sh). It uses a
    // Unix socket because a socket file is visible from both network namespaces.
    socat: ['-b65536', 'UNIX-LISTEN:api.sock,fork,backlog=512', `TCP:127.0.0.1:${port},nodelay`],
    etcd: toFlags({
      'data-dir': '/run/etcd',
      logger: 'zap',
      'listen-client-urls': ETCD_URL,
      'advertise-client-urls': ETCD_URL,
      // With an old etcd, a watch that asks for the latest state times out unless etcd sends
      // frequent progress notifications.
      'experimental-watch-progress-notify-interval': '500ms',
    }),
    'kube-apiserver': toFlags({
      'etcd-servers': ETCD_URL,
      'secure-port': port,
      'advertise-address': NODE_IP,
      'tls-cert-file': 'tls.crt',
      'tls-private-key-file': 'tls.key',
      'client-ca-file': 'tls.crt',
      'token-auth-file': 'tokens.csv',
      'authorization-mode': 'RBAC',
      'allow-privileged': true,
      'enable-aggregator-routing': true,
      'service-account-issuer': 'https://lab.test',
      'service-account-key-file': 'sa.key',
      'service-account-signing-key-file': 'sa.key',
      'service-cluster-ip-range': '10.96.0.0/16',
      'kubelet-preferred-address-types': 'InternalIP',
      'oidc-issuer-url': OIDC_ISSUER,
      'oidc-client-id': OIDC_AUDIENCE,
      'oidc-username-prefix': OIDC_USER_PREFIX,
      'oidc-ca-file': 'tls.crt',
    }),
    'kube-controller-manager': toFlags({
      ...CONTROLLER_FLAGS,
      'service-account-private-key-file': 'sa.key',
      'root-ca-file': 'tls.crt',
      'flex-volume-plugin-dir': '/run/flex',
    }),
    'kube-scheduler': toFlags(CONTROLLER_FLAGS),
    kubelet: toFlags({
      config: 'kubelet.json',
      kubeconfig: 'kubeconfig',
      'node-ip': NODE_IP,
      'root-dir': `${folder}/kubelet`,
      'cert-dir': `${folder}/kubelet-pki`,
      'volume-plugin-dir': '/run/flex',
    }),
  }
}
