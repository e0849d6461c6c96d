import { expect, test } from '@jest/globals'
import { parseFieldPath } from '../../src/model/field-path.js'

const object = {
  metadata: { labels: { 'app.kubernetes.io/name': 'a' }, annotations: { a: '', 'a.b/c': '' } },
  data: { my: '', 'my.dotted.key': '', '.env': '' },
  spec: {
    finalizers: ['a', 'b'],
    ports: [{ port: 80, protocol: 'UDP' }, { port: 80 }, { port: 81, protocol: 'TCP' }],
    containers: [{ name: 'a],b' }, { name: 'app', image: 'x', env: [{ name: 'X', value: '' }] }],
  },
}

test.each([
  ['spec.containers[1].image', ['spec', 'containers', 1, 'image']],
  [
    '.spec.containers[name="app"].env[name="X"].value',
    ['spec', 'containers', 1, 'env', 0, 'value'],
  ],
  ['.spec.containers[name="a],b"].name', ['spec', 'containers', 0, 'name']],
  ['.spec.ports[port=81,protocol="TCP"]', ['spec', 'ports', 2]],
  ['.spec.ports[port=80,protocol="TCP"].port', ['spec', 'ports', 1, 'port']],
  ['.spec.finalizers[="b"]', ['spec', 'finalizers', 1]],
  ['metadata.labels[app.kubernetes.io/name]', ['metadata', 'labels', 'app.kubernetes.io/name']],
  ['.metadata.annotations.a.b/c', ['metadata', 'annotations', 'a.b/c']],
  ['.data.my.dotted.key', ['data', 'my.dotted.key']],
  ['.data..env', ['data', '.env']],
  ['spec.containers[0].image', ['spec', 'containers', 0]],
  ['spec.containers[9].image', ['spec', 'containers']],
  ['.spec.containers[name="other"].image', ['spec', 'containers']],
  ['spec.containers[', ['spec', 'containers']],
  ['specs', []],
  ['', []],
])('parses the field path %j', (text, path) => {
  expect(parseFieldPath(text, object)).toEqual(path)
})
