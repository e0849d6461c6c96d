import { expect, test } from '@jest/globals'
import { urlOf } from '../../src/engine/url.js'
import type { KubeObject } from '../../src/model/object.js'

const statusWith = (address?: object) => ({ loadBalancer: { ingress: address ? [address] : [] } })
const LB = { hostname: 'lb.test' }

function ingress(hosts: string[], tls?: object[], address?: object): KubeObject {
  const spec = { rules: hosts.map((host) => ({ host })), tls }
  const type = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress' }
  return { ...type, metadata: { name: 'web' }, spec, status: statusWith(address) }
}

function service(ports: number[], address?: object): KubeObject {
  const spec = { ports: ports.map((port) => ({ port })) }
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'web' },
    spec,
    status: statusWith(address),
  }
}

test.each<[string | undefined, ...KubeObject[]]>([
  ['http://a.test', ingress(['a.test', 'b.test'], [{ hosts: ['b.test'] }], LB)],
  ['https://a.test', ingress(['a.test'], [{ hosts: ['a.test'] }])],
  ['https://a.test', ingress(['*.test', 'a.test'], [{ hosts: ['*.test'] }])],
  ['https://a.test', ingress(['a.test'], [{}])],
  ['http://lb.test', ingress(['*.test'], undefined, LB)],
  ['http://a.test', service([80], LB), ingress([]), ingress(['a.test'])],
  ['http://lb.test', service([80]), service([9090, 80], LB)],
  ['https://lb.test', service([80, 443], LB)],
  ['http://[2001:db8::1]:8080', service([8080], { ip: '2001:db8::1' })],
  [undefined, service([80]), ingress([])],
])('%s (%#)', (url, ...objects) => {
  expect(urlOf(objects)).toBe(url)
})
