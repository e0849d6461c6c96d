import { BlockList, isIP } from 'node:net'
import { unescape } from 'node:querystring'
import { domainToASCII } from 'node:url'
import type { Host } from '../../model/host.js'
import { ProblemError } from '../../model/problem.js'
import type { Redactor } from '../../redact/redactor.js'

const LOOPBACK = ['127.0.0.0/8', '::1']

/** The proxy that Go, and so kubectl, would choose for `target`. */
export function proxyFromEnvironment(
  target: URL,
  env: Host['env'],
  redactor: Redactor,
): URL | undefined {
  const variable = (name: string): string =>
    [env[name], env[name.toLowerCase()]].find(Boolean)?.trim() ?? ''
  const name = target.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY'
  const proxy = variable(name)
  const rules = [...LOOPBACK, ...variable('NO_PROXY').toLowerCase().split(',')]
  const direct =
    target.hostname === 'localhost' || rules.some((rule) => covers(rule.trim(), target))
  return proxy && !direct ? parseProxy(proxy, name, redactor) : undefined
}

export function parseProxy(text: string, source: string, redactor: Redactor): URL {
  const full = text.includes('://') ? text : `http://${text}`
  const proxy = URL.canParse(full) ? new URL(full) : undefined
  if (!proxy?.hostname || !/^(https?|socks5h?):$/.test(proxy.protocol)) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: `${source} is not an http, https or socks5 URL`,
      next: 'write it as http://HOST:PORT, and percent-encode any password in it.',
    })
  }
  if (proxy.password) {
    for (const form of [proxy.password, unescape(proxy.password), basicLogin(proxy)]) {
      redactor.addCredential(form)
    }
  }
  return proxy
}

export function basicLogin({ username, password }: URL): string {
  return Buffer.from(unescape(`${username}:${password}`)).toString('base64')
}

/** Without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '')
}

function covers(rule: string, target: URL): boolean {
  if (rule === '*') return true
  const host = hostOf(target)
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(rule) ?? []
  if (network) return inNetwork(host, network, Number(bits))

  const [, name = rule, port] = /^\[(.+)\]:(\d+)$/.exec(rule) ?? /^([^:]+):(\d+)$/.exec(rule) ?? []
  if (port && port !== (target.port || (target.protocol === 'https:' ? '443' : '80'))) return false
  if (isIP(name) || isIP(host)) return inNetwork(host, name)

  // `example.com` covers itself and its subdomains; `.example.com` and `*.example.com` only those.
  const domain = domainToASCII(name.replace(/^\*?\./, ''))
  return domain !== '' && (host.endsWith(`.${domain}`) || (host === domain && !/^\*?\./.test(name)))
}

function inNetwork(address: string, network: string, bits?: number): boolean {
  const version = isIP(network)
  const [family, width] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const)
  if (version === 0 || version !== isIP(address) || (bits ?? 0) > width) return false
  const list = new BlockList()
  list.addSubnet(network, bits ?? width, family)
  return list.check(address, family)
}
