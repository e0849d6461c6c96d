import { delimiter, join } from 'node:path'
import { describe, expect, test } from '@jest/globals'
import { selectContext } from '../../../src/cluster/access/context.js'
import { buildInClusterKubeconfig } from '../../../src/cluster/access/in-cluster.js'
import {
  base64,
  tempFolder,
  buildKubeconfig,
  openConnection,
  catchProblem,
  writeFile,
} from './fixtures.js'

const yaml = (name: string, current = name) => `apiVersion: v1
current-context: ${current}
contexts:
- {name: ${name}, context: {cluster: shared, namespace: in-${name}}}
clusters:
- name: shared
  cluster:
    server: https://${name}.test/k8s/c-1
users: null
`
const a = writeFile('a.yaml', yaml('a'))
const b = writeFile('b.yaml', yaml('b'))
const utf16 = Buffer.from(`\ufeff${yaml('a').replaceAll('\n', '\r\n')}`, 'utf16le')
writeFile('home/.kube/config', yaml('a'))
const HOME = join(tempFolder, 'home')

describe('finding the kubeconfig', () => {
  test.each([
    ['a path', a],
    ['a relative path', 'a.yaml\n'],
    ['a path that starts with ~', '~/.kube/config'],
    ['an empty input, as ~/.kube/config', ''],
    ['text', yaml('a')],
    ['base64', base64(yaml('a'))],
    ['wrapped base64', base64(yaml('a')).replace(/.{76}/g, '$&\n')],
    ['a UTF-16 file', writeFile('wide', utf16)],
    ['base64 of UTF-16', base64(utf16)],
    ['a merge key', yaml('a').replace(/server: (.*)/, '<<: {server: "$1"}')],
    [
      'a YAML 1.1 boolean',
      yaml('a').replace('    server', '    insecure-skip-tls-verify: yes\n$&'),
    ],
  ])('accepts %s', async (_form, input) => {
    const { connection } = await openConnection(input, { env: { HOME } })
    expect(connection).toMatchObject({ context: 'a', namespace: 'in-a' })
    expect(connection.server.href).toBe('https://a.test/k8s/c-1')
  })

  test.each([
    [[a, b], undefined, 'a', 'a.test'],
    [[a, b], 'b', 'b', 'a.test'],
    [['missing', '', writeFile('empty', ''), b, a], undefined, 'b', 'b.test'],
    [[writeFile('unset', yaml('a', '""')), b], undefined, 'b', 'a.test'],
  ])(
    'lets the first file in KUBECONFIG win (%#)',
    async (files, context, expectedContext, host) => {
      const { connection } = await openConnection(
        { context },
        { env: { KUBECONFIG: files.join(delimiter) } },
      )
      expect([connection.context, connection.server.host]).toEqual([expectedContext, host])
    },
  )

  test.each([
    [{}, {}, /^no kubeconfig/],
    [
      {},
      { HOME, KUBECONFIG: '/no/such/config' },
      /none of the files in KUBECONFIG exists: \/no\/such\/config$/,
    ],
    [{ kubeconfig: 'prod.yaml' }, { KUBECONFIG: a }, /not an existing file.*: prod.yaml$/],
    [{ kubeconfig: tempFolder }, {}, /EISDIR/],
    [{ kubeconfig: a, context: 'prod' }, {}, /no context "prod"/],
    [{ kubeconfig: yaml('a', '""') }, {}, /no current context/],
    [{ kubeconfig: 'In-Cluster' }, {}, /not a pod/],
  ])('fails instead of guessing a cluster (%#)', async (options, env, message) => {
    expect(await catchProblem(openConnection(options, { env }))).toMatchObject({
      reason: 'InvalidInput',
      message: expect.stringMatching(message),
      next: expect.any(String),
    })
  })

  test("reads a pod's service account", () => {
    writeFile('pod/token', 'pod-token')
    writeFile('pod/namespace', 'runners')
    const env = { KUBERNETES_SERVICE_HOST: 'fd00::1', KUBERNETES_SERVICE_PORT: '443' }
    const config = buildInClusterKubeconfig(env, join(tempFolder, 'pod'))
    const { namespace, cluster, user } = selectContext([config], undefined, () => true)
    expect([namespace, cluster.string('server')]).toEqual(['runners', 'https://[fd00::1]:443'])
    expect(user.readFile('tokenFile').toString()).toBe('pod-token')
  })
})

describe('an invalid kubeconfig', () => {
  test.each([
    [{ context: { namespace: 2024 } }, /context "main": namespace is not a string/],
    [{ context: { cluster: 'gone' } }, /no cluster "gone"/],
    [{ context: { user: 'gone' } }, /no user "gone"/],
    [{ cluster: { server: '' } }, /server is missing/],
    [{ cluster: { server: 'cluster.test:6443' } }, /not a URL/],
    [{ cluster: { 'certificate-authority-data': 'DATA+OMITTED' } }, /not a PEM certificate/],
    [{ cluster: { 'certificate-authority': 'authority.crt' } }, /both certificate-authority and/],
    [{ cluster: { 'insecure-skip-tls-verify': true } }, /both a certificate authority and/],
    [{ cluster: { 'insecure-skip-tls-verify': 'false' } }, /not a boolean/],
    [{ cluster: { 'proxy-url': 'ftp://proxy.test' } }, /not an http, https or socks5 URL/],
    [{ user: { tokenFile: './gone' } }, /tokenFile file .*gone \(ENOENT\)/],
    [{ user: { token: 't', username: 'u' } }, /both a token and a username/],
    [{ user: { 'as-groups': ['admins'] } }, /need a user/],
    [{ user: { as: 'a\nb' } }, /line break/],
    [{ user: { 'auth-provider': { name: 'gcp' } } }, /only oidc/],
    [{ user: { exec: { apiVersion: 'client.authentication.k8s.io/v1alpha1' } } }, /apiVersion/],
  ])('is rejected: %j', async (parts, message) => {
    const file = writeFile('bad', buildKubeconfig(parts))
    expect(await catchProblem(openConnection(file))).toMatchObject({
      reason: 'InvalidInput',
      message: expect.stringMatching(message),
    })
  })

  test('is rejected if one file defines a name twice', async () => {
    const text = yaml('a').replace(/^- \{.*\n/m, '$&$&')
    expect((await catchProblem(openConnection(text))).message).toMatch(/two contexts are named "a"/)
  })

  test('is reported with the line of its syntax error', async () => {
    const file = writeFile('tabs', 'users:\n- name: me\n\tuser: {}\n')
    expect((await catchProblem(openConnection(file))).position).toEqual({ file, line: 3 })
  })

  test.each([
    'hunter2-hunter2',
    'kubeconfig-u-abc:hunter2',
    '/hunter2/AbC+dEf',
    'users:\n- user:\n    token: *hunter2\n',
    'apiVersion: v1 users: - user: token: hunter2',
    writeFile('token-only', 'hunter2'),
    buildKubeconfig({ user: { token: ['hunter2'] } }),
    buildKubeconfig({ user: { tokenFile: 'hunter2' } }),
    buildKubeconfig({ user: { 'client-key': '-----BEGIN\nhunter2\n-----END' } }),
    buildKubeconfig({ cluster: { server: 'https://me:hunter2@cluster.test' } }),
    buildKubeconfig({ cluster: { 'proxy-url': 'http://me:hunter2@:x' } }),
  ])('does not leak a secret into the error (%#)', async (input) => {
    for (const attempt of [
      () => openConnection(input),
      () => openConnection({}, { env: { KUBECONFIG: input } }),
    ]) {
      expect(JSON.stringify(await catchProblem(attempt()))).not.toContain('hunter2')
    }
  })
})

test.each([
  ['```yaml\napiVersion: v1\n```', 'Line 1 is a Markdown code fence.'],
  ['apiVersion:\u00a0v1\nclusters: []', 'Line 1 has a no-break space instead of a space.'],
  ['clusters:\n- cluster:\n\t\tserver: a\n\tname: b', 'Line 3 is indented with a tab.'],
  [
    '{\n// production\n"clusters": []}',
    'Line 2 is a // comment, which neither JSON nor YAML allows.',
  ],
])('a syntax error in %j names its cause', async (text, detail) => {
  expect(await catchProblem(openConnection(writeFile('broken', text)))).toMatchObject({ detail })
})
