// Runs all of the lab's components until stdin is closed. init.sh starts this script inside the
// lab's Linux namespaces, with the lab's folder as the working directory.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { openSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { openLab, openRequest } from '../lab.mjs'
import { NODE_IP, POD_PREFIX_LENGTH, SERVICE_SUBNET } from '../network.mjs'
import { startOidcIssuer } from '../oidc.mjs'
import { until } from '../until.mjs'
import { startMutatingWebhook } from './mutating-webhook.mjs'
import { programArgs } from './program-args.mjs'
import { startRegistry } from './registry.mjs'
import { listenForTraffic } from './traffic.mjs'
import { runVirtualNode } from './virtual-node.mjs'

const lab = openLab(process.cwd())
const processes = new Map()
const programEnvironment = {
  ...process.env,
  // Go then collects garbage less often, which trades memory for CPU time.
  GOGC: '400',
  // Traefik has no flag for a kubeconfig.
  KUBECONFIG: lab.kubeconfig,
  // The lab's ld.so.cache is unmounted when a package installation replaces the host's.
  LD_LIBRARY_PATH: process.argv[2],
}

/** Starts a program from `folder`, or from PATH. The lab ends if the program exits. */
function startProgram(name, folder = '') {
  const log = openSync(`${name}.log`, 'a')
  const child = spawn(join(folder, name), programArgs(lab)[name], {
    stdio: ['ignore', log, log],
    env: programEnvironment,
  })
  child.on('exit', (code, signal) => {
    if (!child.killed) throw new Error(`${name} exited with ${signal ?? code}. See ${name}.log.`)
  })
  processes.set(name, child)
}

async function startApiServer() {
  startProgram('kube-apiserver')
  const isReady = (response) => response.resume().statusCode === 200
  await until(() => openRequest(lab, 'GET', '/readyz').then(isReady, () => false), {
    intervalMs: 100,
  })
}

async function restartApiServer() {
  const server = processes.get('kube-apiserver')
  server.kill('SIGKILL')
  await once(server, 'exit')
  await startApiServer()
}

/** Restarts the API server for each connection to restart.sock, one restart at a time. */
function listenForRestartRequests() {
  let queue = Promise.resolve()
  createServer((client) => {
    client.on('error', console.error)
    queue = queue.then(restartApiServer).then(() => client.end('ready'))
  }).listen({ path: 'restart.sock', writableAll: true })
}

function createNetwork() {
  const ip = (command) => execFileSync('busybox', ['ip', ...command.split(' ')])
  ip('link set lo up')
  ip('link add cni0 type bridge')
  ip(`addr add ${NODE_IP}/${POD_PREFIX_LENGTH} dev cni0`)
  ip('link set cni0 up')
  ip(`route add ${SERVICE_SUBNET} dev cni0`)
}

process.on('exit', () => processes.forEach((child) => child.kill('SIGKILL')))
process.stdin.on('end', () => process.exit()).resume()

createNetwork()
startRegistry()
startOidcIssuer(lab)
startMutatingWebhook(lab)
for (const name of ['containerd', 'etcd', 'socat']) startProgram(name)
await startApiServer()
listenForRestartRequests()
listenForTraffic(lab, startProgram)
for (const name of ['kube-controller-manager', 'kube-scheduler', 'kubelet']) startProgram(name)
await runVirtualNode(lab)
