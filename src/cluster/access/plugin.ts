import { basename } from 'node:path'
import { unlessAborted, withTimeLimit } from '../../model/abort.js'
import { digString } from '../../model/json.js'
import {
  parseJson,
  SignInError,
  type Credential,
  type CredentialSource,
  type SignInContext,
} from './credential.js'
import type { Endpoint } from './endpoint.js'
import type { Fields } from './fields.js'
import { runPlugin, type Plugin } from './plugin-process.js'

const GROUP = 'client.authentication.k8s.io'
// Within the 35 s of a request's try, so that the plugin gets the blame and not the cluster.
const PATIENCE = 30_000

/** Credentials from a user's `exec` plugin, as EKS, GKE and AKS give them. */
export function pluginCredentials(
  exec: Fields,
  cluster: { fields: Fields; endpoint: Endpoint },
  { host, clock, reporter }: SignInContext,
): CredentialSource {
  const apiVersion = exec.required('apiVersion')
  if (apiVersion !== `${GROUP}/v1` && apiVersion !== `${GROUP}/v1beta1`) {
    throw exec.invalid(
      `apiVersion is neither ${GROUP}/v1 nor v1beta1`,
      "write the kubeconfig anew with a current version of the cloud's tool.",
    )
  }
  if (exec.text('interactiveMode') === 'Always') {
    throw exec.invalid(
      'interactiveMode is Always, but plugins get no terminal',
      'use a way to sign in that asks no questions.',
    )
  }
  const spec = {
    interactive: false,
    ...(exec.flag('provideClusterInfo') && { cluster: describe(cluster.fields, cluster.endpoint) }),
  }
  const command = exec.required('command')
  const args = exec.texts('args')
  const variables = Object.fromEntries(
    exec.maps('env').map((variable) => [variable.required('name'), variable.text('value') ?? '']),
  )
  for (const secret of secretsAmong(args, variables)) reporter.redactor.addCredential(secret)
  const plugin: Plugin = {
    command: basename(command) === command ? command : exec.path('command'),
    args,
    cwd: host.cwd,
    env: {
      ...host.env,
      ...variables,
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    },
    installHint: exec.text('installHint'),
  }
  const error = new SignInError({
    message: `the credential plugin ${command} gave no answer in ${PATIENCE / 1000} s`,
    next: 'check that it does not wait for a browser or a password. For AKS, run `kubelogin convert-kubeconfig -l azurecli` first.',
  })
  return async (signal) => {
    const limit = { clock, milliseconds: PATIENCE, parent: signal, expired: () => error }
    const output = await withTimeLimit(limit, (over) =>
      unlessAborted(over, runPlugin(plugin, over)),
    )
    return readAnswer(parseJson(output), apiVersion, command)
  }
}

/** A plugin that fails may repeat its `--client-secret` or its `AWS_SECRET_ACCESS_KEY`. */
function secretsAmong(args: string[], variables: Record<string, string>): string[] {
  const words = args.flatMap((arg) => arg.split(/(?<=^-[\w-]+)=/))
  const flags = words.flatMap((word, at) => (word.startsWith('-') ? [[word, words[at + 1]]] : []))
  return [...flags, ...Object.entries(variables)].flatMap(([name = '', value]) =>
    value && /(secret|password|token|_key)$/i.test(name) ? [value] : [],
  )
}

function describe(cluster: Fields, { ca, insecure, serverName }: Endpoint): object {
  const extension = cluster.maps('extensions').find((e) => e.text('name') === `${GROUP}/exec`)
  return {
    server: cluster.text('server'),
    'tls-server-name': serverName,
    'insecure-skip-tls-verify': insecure ? true : undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster.text('proxy-url'),
    'disable-compression': cluster.flag('disable-compression') || undefined,
    config: extension?.raw('extension') ?? null,
  }
}

function readAnswer(answer: unknown, apiVersion: string, command: string): Credential {
  const refuse = (fault: string): SignInError =>
    new SignInError({
      message: `the credential plugin ${command} ${fault}`,
      next: 'update the plugin, and write the kubeconfig anew with the same version.',
    })
  if (digString(answer, 'apiVersion') !== apiVersion) {
    throw refuse(`did not print an ExecCredential of ${apiVersion} as JSON`)
  }
  const token = digString(answer, 'status', 'token')
  const cert = digString(answer, 'status', 'clientCertificateData')
  const key = digString(answer, 'status', 'clientKeyData')
  if (!token && !cert) throw refuse('gave neither a token nor a client certificate')
  const expires = Date.parse(digString(answer, 'status', 'expirationTimestamp') ?? '')
  return { token, cert, key, expires: Number.isNaN(expires) ? undefined : expires }
}
