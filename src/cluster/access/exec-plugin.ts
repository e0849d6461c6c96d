// client-node's exec authenticator does not set KUBERNETES_EXEC_INFO, has no time limit and cannot
// be cancelled. It starts one process for each concurrent request, keeps a token after a 401, and
// quotes the plugin's standard output in its error when that output is not JSON.
import { basename } from 'node:path'
import { unlessAborted, withTimeLimit } from '../../model/abort.js'
import { digString, parseJson } from '../../model/json.js'
import {
  SignInError,
  type Credential,
  type CredentialSource,
  type SignInDependencies,
} from './credential.js'
import type { Endpoint } from './endpoint.js'
import { runPlugin, type PluginCommand } from './exec-process.js'
import type { KubeconfigMap } from './kubeconfig-map.js'

const EXEC_API_GROUP = 'client.authentication.k8s.io'
// A plugin that takes longer is probably waiting for a browser or a password.
const PLUGIN_TIMEOUT_MS = 30_000

/** Gets credentials from a kubeconfig user's `exec` plugin, which EKS, GKE and AKS all use. */
export function createExecPluginSource(
  exec: KubeconfigMap,
  cluster: KubeconfigMap,
  endpoint: Endpoint,
  { host, clock, reporter }: SignInDependencies,
): CredentialSource {
  const apiVersion = exec.requiredString('apiVersion')
  if (apiVersion !== `${EXEC_API_GROUP}/v1` && apiVersion !== `${EXEC_API_GROUP}/v1beta1`) {
    throw exec.invalidInput(
      `apiVersion is neither ${EXEC_API_GROUP}/v1 nor v1beta1`,
      "regenerate the kubeconfig with a current version of the cloud provider's CLI.",
    )
  }
  if (exec.string('interactiveMode') === 'Always') {
    throw exec.invalidInput(
      'interactiveMode is Always, but plugins are run without a terminal',
      'use a sign-in method that does not prompt for input.',
    )
  }
  const spec = {
    interactive: false,
    ...(exec.boolean('provideClusterInfo') && { cluster: buildClusterInfo(cluster, endpoint) }),
  }
  const command = exec.requiredString('command')
  const args = exec.strings('args')
  const variables = Object.fromEntries(
    exec.maps('env').map((entry) => [entry.requiredString('name'), entry.string('value') ?? '']),
  )
  for (const secret of findSecretArguments(args, variables)) reporter.redactor.addCredential(secret)
  const plugin: PluginCommand = {
    // A bare name is looked up on the PATH. A relative path starts at the kubeconfig's folder.
    command: basename(command) === command ? command : exec.absolutePath('command'),
    args,
    cwd: host.cwd,
    env: {
      ...host.env,
      ...variables,
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    },
    installHint: exec.string('installHint'),
  }
  const timeoutError = new SignInError({
    message: `the credential plugin ${command} did not finish within ${PLUGIN_TIMEOUT_MS / 1000} s`,
    next: 'check that the plugin is not waiting for a browser or a password. For AKS, run `kubelogin convert-kubeconfig -l azurecli` first.',
  })
  return async (signal) => {
    const expired = (): Error => timeoutError
    const limit = { clock, milliseconds: PLUGIN_TIMEOUT_MS, parent: signal, expired }
    const stdout = await withTimeLimit(limit, (limited) =>
      unlessAborted(limited, runPlugin(plugin, limited)),
    )
    return parseExecCredential(stdout, apiVersion, command)
  }
}

/**
 * Finds the values of flags and variables such as `--client-secret` and `AWS_SECRET_ACCESS_KEY`.
 * They must be redacted, because a plugin that fails may print them.
 */
function findSecretArguments(args: string[], variables: Record<string, string>): string[] {
  // Turn `--flag=value` into `--flag`, `value`.
  const words = args.flatMap((arg) => arg.split(/(?<=^-[\w-]+)=/))
  const flags = words.flatMap((word, index) =>
    word.startsWith('-') ? [[word, words[index + 1]]] : [],
  )
  return [...flags, ...Object.entries(variables)].flatMap(([name = '', value]) =>
    value && /(secret|password|token|_key)$/i.test(name) ? [value] : [],
  )
}

/** Builds the ExecCredential's `spec.cluster`, which a plugin requests with provideClusterInfo. */
function buildClusterInfo(
  cluster: KubeconfigMap,
  { ca, skipTlsVerify, tlsServerName }: Endpoint,
): object {
  const extension = cluster
    .maps('extensions')
    .find((entry) => entry.string('name') === `${EXEC_API_GROUP}/exec`)
  return {
    server: cluster.string('server'),
    'tls-server-name': tlsServerName,
    'insecure-skip-tls-verify': skipTlsVerify ? true : undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster.string('proxy-url'),
    'disable-compression': cluster.boolean('disable-compression') || undefined,
    config: extension?.raw('extension') ?? null,
  }
}

function parseExecCredential(stdout: string, apiVersion: string, command: string): Credential {
  const invalidOutput = (problem: string): SignInError =>
    new SignInError({
      message: `the credential plugin ${command} ${problem}`,
      next: 'update the plugin, then regenerate the kubeconfig with the updated version.',
    })
  const output = parseJson(stdout)
  if (digString(output, 'apiVersion') !== apiVersion) {
    throw invalidOutput(`did not print an ExecCredential of ${apiVersion} as JSON`)
  }
  const token = digString(output, 'status', 'token')
  const cert = digString(output, 'status', 'clientCertificateData')
  const key = digString(output, 'status', 'clientKeyData')
  if (!token && !cert) throw invalidOutput('returned neither a token nor a client certificate')
  const expiresAt = Date.parse(digString(output, 'status', 'expirationTimestamp') ?? '')
  return { token, cert, key, expiresAt: Number.isNaN(expiresAt) ? undefined : expiresAt }
}
