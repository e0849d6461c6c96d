// client-node's `loadFromDefault` throws on a missing or empty file in KUBECONFIG, which kubectl
// skips. When it finds no kubeconfig, it falls back to the pod's service account or to
// http://localhost:8080, so a deploy could reach a cluster that nobody chose.
import { existsSync, readFileSync } from 'node:fs'
import { delimiter, dirname, resolve } from 'node:path'
import { decodeText } from '../../model/decode.js'
import type { Host } from '../../model/host.js'
import { dig } from '../../model/json.js'
import { ProblemError } from '../../model/problem.js'
import { buildInClusterKubeconfig } from './in-cluster.js'
import type { KubeconfigMap } from './kubeconfig-map.js'
import { parseKubeconfig } from './parse.js'

/**
 * Loads the kubeconfigs from the `kubeconfig` input, or else KUBECONFIG, or else ~/.kube/config.
 * They are returned in order of precedence, highest first.
 */
export function loadKubeconfigs(input: string | undefined, host: Host): KubeconfigMap[] {
  if (input?.trim()) return loadFromInput(input, host)
  const { KUBECONFIG: pathList } = host.env
  const configs = loadFromFiles(pathList?.trim() ? pathList : '~/.kube/config', host)
  if (configs.length > 0) return configs
  throw new ProblemError({
    reason: 'InvalidInput',
    message: pathList?.trim()
      ? `none of the files in KUBECONFIG exists${formatPathSuffix(pathList)}`
      : 'no kubeconfig was found: KUBECONFIG is not set and ~/.kube/config does not exist',
    next: "sign in to the cluster first, or set the kubeconfig input to a path, a kubeconfig's text, its base64 or in-cluster. If the input comes from a secret, check the secret's name: a missing secret gives an empty input.",
  })
}

function loadFromInput(input: string, host: Host): KubeconfigMap[] {
  if (input.trim().toLowerCase() === 'in-cluster') return [buildInClusterKubeconfig(host.env)]
  const text = [input, decodeText(Buffer.from(input, 'base64'))].find(looksLikeKubeconfig)
  const configs = text ? [parseKubeconfig(text, { folder: host.cwd })] : loadFromFiles(input, host)
  if (configs.length > 0) return configs
  throw new ProblemError({
    reason: 'InvalidInput',
    message: `the kubeconfig input is not an existing file, a kubeconfig's text or its base64${formatPathSuffix(input)}`,
    next: 'check the path, or store the output of `kubectl config view --minify --flatten` in the secret.',
  })
}

function looksLikeKubeconfig(text: string): boolean {
  return /\b(apiVersion|clusters|contexts|users)["']?\s*:\s*[\s"'[]/.test(text)
}

/** As in kubectl, a listed file that does not exist is skipped. */
function loadFromFiles(pathList: string, { cwd, env }: Host): KubeconfigMap[] {
  const home = env.HOME ?? env.USERPROFILE ?? '~'
  const expandHome = (path: string): string => path.replace(/^~(?=[/\\])/, () => home)
  return pathList
    .split(new RegExp(`[${delimiter}\n]`))
    .map((path) => path.trim())
    .filter(Boolean)
    .map((path) => resolve(cwd, expandHome(path)))
    .filter((file) => existsSync(file))
    .map((file) => parseKubeconfig(readKubeconfigFile(file), { file, folder: dirname(file) }))
}

function readKubeconfigFile(file: string): string {
  try {
    return decodeText(readFileSync(file))
  } catch (error) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: `cannot read the kubeconfig (${String(dig(error, 'code'))})`,
      position: { file },
      next: 'check that the path is a file and that the current user can read it.',
    })
  }
}

/**
 * Returns `: VALUE` for the end of a message, but only if the value clearly is a path. Any other
 * value may be a credential that was pasted in the wrong place.
 */
function formatPathSuffix(value: string): string {
  return /^[\w$~:./\\-]{0,200}(config|\.ya?ml|\.json|\.conf)$/.test(value) ? `: ${value}` : ''
}
