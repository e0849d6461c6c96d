// Writes a new lab's keys and configuration files to its folder, and links the client programs
// into the bin/ subfolder.
import { generateKeyPairSync, randomBytes } from 'node:crypto'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { kubeconfigText } from './lab.mjs'
import { API_SERVICE_IP, NODE_IP, POD_SUBNET, REGISTRY_PORT, SERVICE_SUBNET } from './network.mjs'
import { runProgram } from './run-program.mjs'

const CLIENT_PROGRAMS = ['kubectl', 'helm', 'kustomize', 'actionlint', 'act']

export async function configureLab(folder, port, tools) {
  await createCertificate(folder, tools)
  const cert = readFileSync(join(folder, 'tls.crt'), 'utf8')
  const token = randomBytes(16).toString('hex')
  const files = {
    kubeconfig: kubeconfigText({ port, cert, token }),
    'tokens.csv': `${token},admin,admin,system:masters\n`,
    'sa.key': generateSigningKey(),
    'oidc.key': generateSigningKey(),
    'containerd.toml': containerdConfig(folder, tools),
    // Send every image pull to the lab's registry, whichever registry the image name contains.
    'hosts/_default/hosts.toml': `server = "http://127.0.0.1:${REGISTRY_PORT}"\n[host."http://127.0.0.1:${REGISTRY_PORT}"]\n`,
    'cni/10-lab.conflist': JSON.stringify(cniConfig(folder)),
    'kubelet.json': JSON.stringify(KUBELET_CONFIG),
    Corefile: COREDNS_CONFIG,
  }
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text, { mode: 0o600 })
  }
  mkdirSync(join(folder, 'bin'))
  for (const name of CLIENT_PROGRAMS.filter(tools.findProgram)) {
    symlinkSync(tools.findProgram(name), join(folder, 'bin', name))
  }
}

/**
 * Creates the certificate that the lab's servers present. It is self-signed, so it is also the CA.
 */
function createCertificate(folder, tools) {
  const args = `req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes
    -days 30 -subj /CN=lab -keyout tls.key -out tls.crt -addext basicConstraints=critical,CA:true
    -addext subjectAltName=IP:127.0.0.1,IP:${NODE_IP},IP:${API_SERVICE_IP},DNS:localhost`
  const env = { LD_LIBRARY_PATH: tools.libraryFolders.join(':') }
  return runProgram(tools.findProgram('openssl'), args.split(/\s+/), { cwd: folder, env })
}

function generateSigningKey() {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
  return privateKey.export({ type: 'pkcs8', format: 'pem' })
}

function containerdConfig(folder, tools) {
  return `version = 2
root = "${folder}/containerd"
[plugins."io.containerd.internal.v1.opt"]
  path = "/run/opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "lab.test/pause:1"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true
  cni = { bin_dir = "${tools.cniFolder}", conf_dir = "${folder}/cni" }
  registry = { config_path = "${folder}/hosts" }
`
}

function cniConfig(folder) {
  const routes = [{ dst: SERVICE_SUBNET }]
  const ipam = { type: 'host-local', subnet: POD_SUBNET, routes, dataDir: join(folder, 'ipam') }
  const bridge = { type: 'bridge', bridge: 'cni0', isGateway: true, hairpinMode: true, ipam }
  return { cniVersion: '1.0.0', name: 'lab', plugins: [bridge] }
}

const COREDNS_CONFIG = `.:53 {
  bind ${NODE_IP}
  kubernetes cluster.local {
    kubeconfig kubeconfig lab
  }
}
`

// Every supported version of the kubelet must know each of these fields.
const KUBELET_CONFIG = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  address: NODE_IP,
  // Anonymous access is acceptable because the kubelet is reachable only from the lab's network.
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
  cgroupDriver: 'cgroupfs',
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  makeIPTablesUtilChains: false,
  oomScoreAdj: 0,
  resolvConf: '',
  clusterDNS: [NODE_IP],
  clusterDomain: 'cluster.local',
  maxPods: 250,
  serializeImagePulls: false,
  registryPullQPS: 0,
  // At the default rates, the kubelet drops events when many tests run at once.
  eventRecordQPS: 1000,
  eventBurst: 2000,
  kubeAPIQPS: 1000,
  kubeAPIBurst: 2000,
  evictionHard: { 'memory.available': '50Mi' },
  imageGCHighThresholdPercent: 100,
}
