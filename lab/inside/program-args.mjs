import { GATEWAY_PORT, NODE_IP, SERVICE_SUBNET } from '../network.mjs'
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
      'service-cluster-ip-range': SERVICE_SUBNET,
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
    'kube-proxy': toFlags({
      kubeconfig: 'kubeconfig',
      // Unlike iptables, nft needs no plugins at a fixed path, so it runs from the cache.
      'proxy-mode': 'nftables',
      // Replies between pods then pass through the node, even on a host without br_netfilter.
      'masquerade-all': true,
      'oom-score-adj': 0,
      // With 0, kube-proxy leaves the host's connection tracking settings alone.
      'conntrack-max-per-core': 0,
      'conntrack-tcp-timeout-established': 0,
      'conntrack-tcp-timeout-close-wait': 0,
    }),
    coredns: ['-conf', 'Corefile'],
    traefik: toFlags({
      'entrypoints.web.address': `${NODE_IP}:${GATEWAY_PORT}`,
      'global.checknewversion': false,
      'global.sendanonymoususage': false,
      'providers.providersthrottleduration': '200ms',
      'providers.kubernetesgateway.statusaddress.ip': NODE_IP,
      'providers.kubernetesgateway.throttleduration': '200ms',
      // Ingresses without a class belong to tests that expect no controller.
      'providers.kubernetesingress.ingressclass': 'lab',
      'providers.kubernetesingress.ingressendpoint.ip': NODE_IP,
      'providers.kubernetesingress.throttleduration': '200ms',
      // Before 3.7.6, Traefik misses changes to an endpoint's readiness, and keeps sending requests
      // to pods that have stopped. So it sends them to ClusterIPs, each on a new connection.
      'providers.kubernetesgateway.nativelbbydefault': true,
      'providers.kubernetesingress.nativelbbydefault': true,
      'serverstransport.maxidleconnsperhost': -1,
    }),
  }
}
