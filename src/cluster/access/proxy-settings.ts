// Chooses a proxy by kubectl's rules. client-node ignores the proxy variables. proxy-from-env reads
// them, but it does not match CIDR ranges in NO_PROXY, does not apply `example.com` to subdomains,
// sends loopback addresses to the proxy, and takes `HTTPS_PROXY=host:port` for an https proxy.
import { BlockList, isIP } from 'node:net'
import { unescape } from 'node:querystring'
import { domainToASCII } from 'node:url'
import type { Host } from '../../model/host.js'
import { ProblemError } from '../../model/problem.js'
import type { Redactor } from '../../redact/redactor.js'

const LOOPBACK_NETWORKS = ['127.0.0.0/8', '::1']

/** Returns the proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY select for `target`, if any. */
export function findProxyInEnvironment(
  target: URL,
  env: Host['env'],
  redactor: Redactor,
): URL | undefined {
  const readVariable = (name: string): string =>
    [env[name], env[name.toLowerCase()]].find(Boolean)?.trim() ?? ''
  const variableName = target.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY'
  const proxy = readVariable(variableName)
  const rules = [...LOOPBACK_NETWORKS, ...readVariable('NO_PROXY').toLowerCase().split(',')]
  const bypassesProxy =
    target.hostname === 'localhost' || rules.some((rule) => matchesNoProxyRule(rule.trim(), target))
  return proxy && !bypassesProxy ? parseProxyUrl(proxy, variableName, redactor) : undefined
}

/**
 * Parses a proxy's URL, and has its password redacted in every encoding that could be logged.
 * `settingName` says in an error where the URL came from.
 */
export function parseProxyUrl(text: string, settingName: string, redactor: Redactor): URL {
  const withScheme = text.includes('://') ? text : `http://${text}`
  const proxy = URL.canParse(withScheme) ? new URL(withScheme) : undefined
  if (!proxy?.hostname || !/^(https?|socks5h?):$/.test(proxy.protocol)) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: `${settingName} is not an http, https or socks5 URL`,
      next: 'write it as http://HOST:PORT, and percent-encode any password in it.',
    })
  }
  if (proxy.password) {
    for (const secret of [proxy.password, unescape(proxy.password), encodeBasicAuth(proxy)]) {
      redactor.addCredential(secret)
    }
  }
  return proxy
}

/** Encodes a URL's user name and password for HTTP Basic authentication. */
export function encodeBasicAuth({ username, password }: URL): string {
  return Buffer.from(unescape(`${username}:${password}`)).toString('base64')
}

/** Returns a URL's host name, without the brackets around an IPv6 address. */
export function unbracketedHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '')
}

function matchesNoProxyRule(rule: string, target: URL): boolean {
  if (rule === '*') return true
  const host = unbracketedHost(target)
  const [, network, prefixLength] = /^(.+)\/(\d+)$/.exec(rule) ?? []
  if (network) return isInNetwork(host, network, Number(prefixLength))

  const [, name = rule, port] = /^\[(.+)\]:(\d+)$/.exec(rule) ?? /^([^:]+):(\d+)$/.exec(rule) ?? []
  if (port && port !== (target.port || (target.protocol === 'https:' ? '443' : '80'))) return false
  if (isIP(name) || isIP(host)) return isInNetwork(host, name)

  // `example.com` matches that name and its subdomains. `.example.com` and `*.example.com` match
  // only the subdomains.
  const domain = domainToASCII(name.replace(/^\*?\./, ''))
  return domain !== '' && (host.endsWith(`.${domain}`) || (host === domain && !/^\*?\./.test(name)))
}

/** Without `prefixLength`, the network is a single address. */
function isInNetwork(address: string, network: string, prefixLength?: number): boolean {
  const version = isIP(network)
  const [family, addressBits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const)
  if (version === 0 || version !== isIP(address) || (prefixLength ?? 0) > addressBits) return false
  const subnets = new BlockList()
  subnets.addSubnet(network, prefixLength ?? addressBits, family)
  return subnets.check(address, family)
}
