// Authenticating with OIDC tokens, exec plugins and impersonation.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { expect } from '@jest/globals'
import {
  type ActionRun,
  app,
  configMap,
  configMaps,
  deployment,
  findExample,
  liveImage,
  liveNames,
  OIDC_AUDIENCE,
  OIDC_USER_PREFIX,
  RELEASE,
  role,
  runTool,
  scenario,
  type TestContext,
} from './support/index.js'

const ALL_PERMISSIONS = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]

const grantAllPermissions = (t: TestContext, name: string) =>
  t.apply(role('deploy', ALL_PERMISSIONS, { kind: 'User', name }))

/** Starts a fake of the runner's OIDC token endpoint, which serves tokens of the lab's issuer. */
async function startTokenEndpoint(t: TestContext, lifetimeSeconds: number) {
  const tokens: string[] = []
  const server = createServer(({ url = '', headers }, response) => {
    const audience = new URLSearchParams(url.split('?')[1]).get('audience') ?? ''
    const value = t.oidcToken({ subject: t.namespace, audience, lifetimeSeconds })
    tokens.push(value)
    response.statusCode = headers.authorization === 'Bearer for-this-job' ? 200 : 403
    response.end(JSON.stringify({ value }))
  })
  t.defer(() => server.close().closeAllConnections())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  await grantAllPermissions(t, OIDC_USER_PREFIX + t.namespace)
  const env = {
    ACTIONS_ID_TOKEN_REQUEST_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?v=1`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'for-this-job',
  }
  return { tokens, env }
}

/** Asserts that no token appears anywhere except in an `::add-mask::` command. */
function expectRedacted({ log, summary, outputs, entries }: ActionRun, tokens: string[]) {
  const shown = log.replace(/^::add-mask::.*/gm, '') + summary + JSON.stringify([outputs, entries])
  expect(tokens.filter((token) => shown.includes(token))).toEqual([])
}

scenario('the OIDC token is renewed when it expires during a rollout', async (t) => {
  const { tokens, env } = await startTokenEndpoint(t, 8)
  const { port, cut, requests } = await t.faultProxy()
  const kubeconfig = t.kubeconfig({ user: {}, port })
  const running = t.start(
    deployment(t.gated()),
    { 'oidc-audience': OIDC_AUDIENCE },
    { kubeconfig, env },
  )
  await t.until(() => t.get('deployment/web'))
  // Wait until the API server rejects the first token as expired.
  const firstTokenFlag = `--token=${tokens[0]}`
  await t.until(() =>
    t.kubectl(`get pods ${firstTokenFlag}`).then(
      () => false,
      (error) => /logged in/.test(error),
    ),
  )

  // An open watch is not authenticated again, so drop the connections to force new requests.
  cut()
  t.openGate()
  const run = await running.done

  expect(run.outputs.phase).toBe('Completed')
  expect(requests.at(-1)?.headers.authorization).not.toBe(`Bearer ${tokens[0]}`)
  expect(requests.filter(({ status }) => status === 401)).toEqual([])
  expectRedacted(run, tokens)
})

scenario(
  "a token for the wrong audience fails, with no fallback to the kubeconfig's user",
  async (t) => {
    const { tokens, env } = await startTokenEndpoint(t, 300)

    const run = await t.deploy(configMaps('a'), { 'oidc-audience': 'elsewhere' }, { env })

    expect(run.outputs['failure-reason']).toBe('Unauthorized')
    expect(await liveNames(t, 'configmaps')).toEqual([])
    expectRedacted(run, tokens)
  },
)

scenario('an exec plugin runs once for all requests, and again after a 401', async (t) => {
  const tokens = ['a-token-that-was-revoked-early', t.lab.token]
  const callLog = t.write('calls', '')
  const command = t.write(
    'plugin',
    `#!/bin/sh
    if [ -s ${callLog} ]; then token=${tokens[1]}; else token=${tokens[0]}; fi
    echo "$KUBERNETES_EXEC_INFO" >>${callLog}
    echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
      "status": {"token": "'$token'"}}'`,
    0o755,
  )
  const apiVersion = 'client.authentication.k8s.io/v1'
  const exec = { apiVersion, command, interactiveMode: 'Never', provideClusterInfo: true }
  const kubeconfig = t.kubeconfig({ user: { exec } })

  const run = await t.given(configMaps(...'abcdefgh'.split('')), {}, { kubeconfig })

  const cluster = { server: `https://127.0.0.1:${t.lab.port}` }
  const execInfo = { kind: 'ExecCredential', spec: { interactive: false, cluster } }
  const lines = readFileSync(callLog, 'utf8').trim().split('\n')
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([execInfo, execInfo])
  expectRedacted(run, tokens)
})

scenario("impersonation gives only the impersonated user's permissions", async (t) => {
  const kubeconfig = t.kubeconfig({ user: { token: t.lab.token, as: t.namespace } })

  const { outputs } = await t.deploy(configMaps('a'), {}, { kubeconfig })
  expect(outputs['failure-reason']).toBe('Forbidden')

  await grantAllPermissions(t, t.namespace)
  expect((await t.deploy(configMaps('a'), {}, { kubeconfig })).outputs.phase).toBe('Completed')
})

scenario("the manual's commands make a kubeconfig that holds only the new account", async (t) => {
  const commands = findExample('docs/signing-in.md', 'A ServiceAccount', t.namespace)
  await runTool('sh', ['-ec', commands], {
    cwd: t.workspace,
    env: { KUBECONFIG: t.lab.kubeconfig },
  })
  const kubeconfig = readFileSync(join(t.workspace, 'deployer.yaml'), 'utf8')

  const run = await t.deploy(app(1), { kubeconfig, namespace: '', ...RELEASE })

  expect(kubeconfig).not.toContain(t.lab.token)
  expect(run.outputs.status).toBe('Completed')
  expect(await liveImage(t)).toBe('lab.test/app:1')
})

// The API server responds without reading the request, so the upload never finishes.
scenario('a write of a large object that is forbidden is not retried', async (t) => {
  const kubeconfig = await t.kubeconfigFor([
    { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] },
  ])

  const run = await t.deploy(configMap({ text: 'x'.repeat(900_000) }), {}, { kubeconfig })

  expect(run.outputs).toMatchObject({ 'failure-reason': 'Forbidden', 'retry-count': '0' })
})
