// Downloads each project's official release binaries, for machines without conda.
import { createHash } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { runProgram } from '../run-program.mjs'
import { ensureCached } from './cache.mjs'

const VERSIONS = { etcd: 'v3.5.21', helm: 'v3.19.0', kustomize: 'v5.7.1' }
const TRAFFIC_VERSIONS = { traefik: '3.7.1', coredns: '1.11.1', prometheus: '3.5.0' }
const ARCH = process.arch === 'x64' ? 'amd64' : process.arch
const KUBERNETES_PROGRAMS = [
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelet',
  'kube-proxy',
  'kubectl',
]

/**
 * Lists where each program and its checksum file are published, as HOST/PATH. If the download is an
 * archive, `pathInArchive` locates the program inside it.
 */
function listReleases(kubernetesRelease) {
  const etcd = `github.com/etcd-io/etcd/releases/download/${VERSIONS.etcd}`
  const etcdName = `etcd-${VERSIONS.etcd}-linux-${ARCH}`
  const helm = `get.helm.sh/helm-${VERSIONS.helm}-linux-${ARCH}.tar.gz`
  const kustomize = `github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2F${VERSIONS.kustomize}`
  return [
    ...KUBERNETES_PROGRAMS.map((program) => locateKubernetesProgram(program, kubernetesRelease)),
    {
      file: `${etcd}/${etcdName}.tar.gz`,
      checksumFile: `${etcd}/SHA256SUMS`,
      pathInArchive: `${etcdName}/etcd`,
    },
    { file: helm, checksumFile: `${helm}.sha256sum`, pathInArchive: `linux-${ARCH}/helm` },
    {
      file: `${kustomize}/kustomize_${VERSIONS.kustomize}_linux_${ARCH}.tar.gz`,
      checksumFile: `${kustomize}/checksums.txt`,
      pathInArchive: 'kustomize',
    },
  ]
}

function locateKubernetesProgram(program, release) {
  const file = `dl.k8s.io/release/${release}/bin/linux/${ARCH}/${program}`
  return { file, checksumFile: `${file}.sha256` }
}

function listTrafficReleases() {
  const { traefik, coredns, prometheus } = TRAFFIC_VERSIONS
  const downloads = (name) =>
    `github.com/${name}/${name}/releases/download/v${TRAFFIC_VERSIONS[name]}`
  const corednsArchive = `${downloads('coredns')}/coredns_${coredns}_linux_${ARCH}.tgz`
  const prometheusName = `prometheus-${prometheus}.linux-${ARCH}`
  return [
    {
      file: `${downloads('traefik')}/traefik_v${traefik}_linux_${ARCH}.tar.gz`,
      checksumFile: `${downloads('traefik')}/traefik_v${traefik}_checksums.txt`,
      pathInArchive: 'traefik',
    },
    { file: corednsArchive, checksumFile: `${corednsArchive}.sha256`, pathInArchive: 'coredns' },
    {
      file: `${downloads('prometheus')}/${prometheusName}.tar.gz`,
      checksumFile: `${downloads('prometheus')}/sha256sums.txt`,
      pathInArchive: `${prometheusName}/prometheus`,
    },
  ]
}

/** Returns the folders of the programs. A mirror must serve each file at MIRROR/HOST/PATH. */
export async function fetchReleases(mirror, kubernetesRelease) {
  return [await fetchAll(listReleases(kubernetesRelease), mirror)]
}

/** Returns the folder of Traefik, CoreDNS, Prometheus and, if given a release, kube-proxy. */
export function fetchTrafficReleases(mirror, kubeProxyRelease) {
  const kubeProxy = kubeProxyRelease
    ? [locateKubernetesProgram('kube-proxy', kubeProxyRelease)]
    : []
  return fetchAll([...listTrafficReleases(), ...kubeProxy], mirror)
}

function fetchAll(releases, mirror) {
  const contents = releases.map(({ file }) => file)
  return ensureCached({ source: 'releases', contents }, async (folder, tempFolder) => {
    for (const release of releases) await fetchRelease(release, { folder, tempFolder, mirror })
  })
}

/** Downloads one program into `folder`, after verifying its SHA-256 checksum. */
export async function fetchRelease(
  { file, checksumFile, pathInArchive },
  { folder, tempFolder, mirror },
) {
  const origin = mirror ? `${mirror}/` : 'https://'
  const name = basename(file)
  const expectedChecksum = findChecksum((await download(origin + checksumFile)).toString(), name)
  const bytes = await download(origin + file)
  if (createHash('sha256').update(bytes).digest('hex') !== expectedChecksum) {
    throw new Error(`${origin}${file} does not match its checksum in ${origin}${checksumFile}.`)
  }

  mkdirSync(folder, { recursive: true })
  if (!pathInArchive) return writeFileSync(join(folder, name), bytes, { mode: 0o755 })
  const archive = join(tempFolder, name)
  writeFileSync(archive, bytes)
  const strip = `--strip-components=${dirname(pathInArchive) === '.' ? 0 : 1}`
  await runProgram('tar', ['-xzf', archive, '-C', folder, '--no-same-owner', strip, pathInArchive])
}

/** A checksum file contains either a single checksum, or one `CHECKSUM NAME` line for each file. */
function findChecksum(text, name) {
  const lines = text.trim().split('\n')
  const rows = lines.map((line) => line.trim().split(/\s+\*?/))
  return rows.find(([, listedName = name]) => listedName === name)?.[0]
}

async function download(url) {
  const response = await fetch(url).catch((error) => {
    throw new Error(`Cannot fetch ${url}: ${error.cause?.message ?? error.message}`)
  })
  if (!response.ok) throw new Error(`Cannot fetch ${url}: status ${response.status}`)
  return Buffer.from(await response.arrayBuffer())
}
