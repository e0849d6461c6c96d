// Downloads Debian or Ubuntu packages and unpacks them into the cache. Nothing is installed on the
// host, and apt keeps its state in a temporary folder.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { machine } from 'node:os'
import { join } from 'node:path'
import { runProgram } from '../run-program.mjs'
import { ensureCached } from './cache.mjs'

const PACKAGES = [
  'containerd',
  'runc',
  'containernetworking-plugins',
  'busybox-static',
  'socat',
  'openssl',
  'nftables',
]
// These are not downloaded: every host has them, and they must match the host's dynamic loader.
const HOST_LIBRARIES = ['libc6', 'libgcc-s1']

export async function fetchFromDebian() {
  const osRelease = readFileSync('/etc/os-release', 'utf8')
  const source = /^VERSION_CODENAME=(\w+)/m.exec(osRelease)?.[1] ?? 'debian'
  const root = await ensureCached({ source, contents: PACKAGES }, unpackPackages)
  const underRoot = (folders) => folders.map((folder) => join(root, folder))
  return {
    programFolders: underRoot(['usr/bin', 'usr/sbin', 'bin']),
    libraryFolders: underRoot([`usr/lib/${machine()}-linux-gnu`, `lib/${machine()}-linux-gnu`]),
    cniFolder: join(root, 'usr/lib/cni'),
  }
}

async function unpackPackages(folder, tempFolder) {
  mkdirSync(join(tempFolder, 'lists/partial'), { recursive: true })
  // An empty status file makes apt assume that nothing is installed, so it lists every library that
  // a minimal host could be missing.
  writeFileSync(join(tempFolder, 'status'), '')
  const aptConfig = `Dir::State::lists "${tempFolder}/lists";
Dir::State::status "${tempFolder}/status";
Dir::Cache "${tempFolder}";
Acquire::Languages "none";
Acquire::Retries "3";
// Disable the host's update hooks, which would change the host's own apt state.
#clear APT::Update;
`
  writeFileSync(join(tempFolder, 'apt.conf'), aptConfig)
  const apt = (...args) => runProgram('apt-get', ['-c', 'apt.conf', ...args], { cwd: tempFolder })

  await apt('update')
  const installPlan = await apt('install', '--simulate', '--no-install-recommends', ...PACKAGES)
  const libraries = installPlan
    .match(/(?<=^Inst )lib\S+/gm)
    .filter((name) => !HOST_LIBRARIES.includes(name))
  await apt('download', ...PACKAGES, ...libraries)
  for (const file of readdirSync(tempFolder).filter((name) => name.endsWith('.deb'))) {
    await runProgram('dpkg-deb', ['--extract', join(tempFolder, file), folder])
  }
}
