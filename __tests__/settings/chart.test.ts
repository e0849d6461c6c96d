import { expect, test } from '@jest/globals'
import { parseSettings } from '../../src/settings/parse.js'

const parse = (inputs: Record<string, string>) => parseSettings((name) => inputs[name])
const parseSet = (set: string) => parse({ chart: 'chart', release: 'shop', set }).set

test.each([
  ['a', ['a']],
  ['image.tag', ['image', 'tag']],
  ['hosts[0].paths[1][2]', ['hosts', 0, 'paths', 1, 2]],
  ['labels.example\\.com/team', ['labels', 'example.com/team']],
  ['a\\=b.0', ['a=b', '0']],
])('the key %s is the path %j', (key, path) => {
  expect(parseSet(`${key}=x`)).toEqual([{ path, value: 'x' }])
})

test.each<[string, unknown]>([
  ['true', true],
  ['FALSE', false],
  ['null', null],
  ['0', 0n],
  ['-5', -5n],
  ['9223372036854775807', 9223372036854775807n],
  ['9223372036854775808', '9223372036854775808'],
  ['007', '007'],
  ['1.10', '1.10'],
  ['1e3', '1e3'],
  ['yes', 'yes'],
  ['', ''],
  ['a,b=c', 'a,b=c'],
  ['{a,b}', '{a,b}'],
  ['pa$$ #word\\', 'pa$$ #word\\'],
  ['"123"', '123'],
  ["'true'", 'true'],
  ['""', ''],
  ['"text"', '"text"'],
])('the value %s is typed', (text, value) => {
  expect(parseSet(`a=${text}`)).toEqual([{ path: ['a'], value }])
})

test('set may be written as a YAML list, with comments and CRLF', () => {
  expect(parseSet('# the image\r\n- a=x\r\n\r\n  - "b=y #1"\r\nc = z')).toEqual([
    { path: ['a'], value: 'x' },
    { path: ['b'], value: 'y #1' },
    { path: ['c'], value: 'z' },
  ])
})

test.each([
  ...['hunter2', '=hunter2', 'a: hunter2', 'a: hunter2==', '--set a=hunter2'],
  ...['a.=hunter2', 'a..b=hunter2', '[0]=hunter2', 'a[x]=hunter2', 'a[99999]=hunter2'],
])('the line %j is refused without being quoted', (line) => {
  expect(() => parseSet(`a=1\n${line}`)).toThrow(/^set: entry 2 is not KEY=VALUE$/)
})

test.each<[Record<string, string>, string]>([
  [{ chart: 'chart' }, 'release: required for a chart'],
  [{ manifests: 'k8s', values: 'prod.yaml' }, 'values: only allowed with chart'],
  [{ manifests: 'k8s', set: 'a=1' }, 'set: only allowed with chart'],
  [{ chart: 'chart', release: 'shop', 'chart-version': '1.0.0' }, 'only allowed for an oci://'],
])('%j is refused', (inputs, message) => {
  expect(() => parse(inputs)).toThrow(message)
})
