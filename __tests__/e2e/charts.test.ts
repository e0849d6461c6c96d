// Rendering a chart against the cluster, and where a chart can come from.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@jest/globals'
import {
  CHART,
  configMap,
  crd,
  deployment,
  errorsOf,
  isWriteTo,
  liveData,
  liveImage,
  pauseWrite,
  resultsOf,
  runHelm,
  runTool,
  scenario,
  secret,
  serve,
  serveOciChart,
  writeChart,
} from './support/index.js'

const OPERATION = '{{ if .Release.IsUpgrade }}upgrade{{ else }}install{{ end }}'
const WEB = deployment({ image: '"lab.test/app:{{ .Values.tag }}"', pod: 'nodeName: virtual' })

/** A ConfigMap whose values are template text. */
const report = (data: Record<string, string>, name = 'settings') =>
  `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata:\n` +
  Object.entries(data)
    .map(([key, text]) => `  ${key}: |-\n    ${text}\n`)
    .join('')

scenario('a chart works in every mode, with manifests and images beside it', async (t) => {
  writeChart(t, { 'templates/all.yaml': WEB + report({ as: OPERATION }), 'values.yaml': 'tag: a' })
  const extra = configMap({}, 'extra')
  await t.given(extra, CHART)
  expect(await liveData(t)).toEqual({ as: 'install' })

  const inputs = { ...CHART, images: 'lab.test/app:b' }
  const plan = await t.given(extra, { ...inputs, mode: 'plan' })
  expect(plan.log).toMatch(/\+.*image: lab.test\/app:b/)
  expect(resultsOf(await t.given(extra, inputs))).toEqual({
    'ConfigMap/extra': 'Unchanged Ready',
    'ConfigMap/settings': 'Configured Ready',
    'Deployment/web': 'Configured Ready',
  })
  expect(await liveData(t)).toEqual({ as: 'upgrade' })

  await t.given(extra, { ...inputs, mode: 'watch', strict: 'true' })
  const restart = await t.given(extra, { ...inputs, mode: 'restart' })
  expect(resultsOf(restart)).toEqual({ 'Deployment/web': 'Restarted Ready' })
  // A rollback renders nothing.
  await t.given(undefined, { ...inputs, mode: 'rollback' }, { env: { PATH: '' } })
  expect(await liveImage(t)).toBe('lab.test/app:a')
})

scenario(
  'helm sees the cluster, but no credential or value in its arguments or on disk',
  async (t) => {
    await t.apply(secret({ key: 'from-the-cluster' }))
    const data = {
      found: '{{ (lookup "v1" "Secret" .Release.Namespace "keys").data.key | b64dec }}',
      missing: '{{ len (lookup "v1" "Secret" .Release.Namespace "none") }}',
      version: '{{ .Capabilities.KubeVersion.Version }}',
      removed: '{{ .Capabilities.APIVersions.Has "extensions/v1beta1" }}',
      served: '{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}',
      given: '{{ .Values.password }} {{ .Values.pin }}',
    }
    writeChart(t, { 'templates/all.yaml': report(data) })
    // It records each call, and any file that has the token or a value while helm runs.
    const [scratch, calls] = [t.folder(), join(t.folder(), 'calls')]
    const rules = [{ apiGroups: [''], resources: ['*'], verbs: ['*'] }]
    const { port, requests } = await t.faultProxy()
    const kubeconfig = readFileSync(await t.kubeconfigFor(rules, { port }), 'utf8')
    const token = /eyJ[\w.-]+/.exec(kubeconfig)?.[0] ?? ''
    const helm = await runTool('sh', ['-c', 'command -v helm'])
    const search = `grep -rl -e ${token} -e hunter22 -e 73914682 ${scratch}`
    t.write(
      'bin/helm',
      `#!/bin/sh\n{ echo "$@"; ${search}; } >> ${calls}\nexec ${helm} "$@"`,
      0o755,
    )
    const PATH = `${t.workspace}/bin:${process.env.PATH}`
    const env = { PATH, HOME: scratch, TMPDIR: scratch, HELM_KUBECONTEXT: 'another' }

    const set = 'password=hunter22 #1, "2"\npin=73914682'
    await t.given(undefined, { ...CHART, kubeconfig, set }, { env, kubeconfig: '' })

    expect(await liveData(t)).toEqual({
      found: 'from-the-cluster',
      missing: '0',
      version: JSON.parse(await t.kubectl('get --raw /version')).gitVersion,
      removed: 'false',
      served: 'true',
      given: 'hunter22 #1, "2" 73914682',
    })
    const lines = readFileSync(calls, 'utf8').trim().split('\n')
    expect(lines.map((line) => line.split(' ')[0])).toEqual(['version', 'template'])
    expect(lines.join()).not.toMatch(/hunter22|73914682|eyJ|127\.0\.0\.1/)
    expect(readdirSync(scratch)).toEqual([])
    expect(requests.filter(({ path }) => path.startsWith('/openapi/v2'))).toEqual([])
  },
)

scenario(
  'a lookup that is refused names the permission, on the line of the template',
  async (t) => {
    writeChart(t, { 'templates/all.yaml': report({ nodes: '{{ lookup "v1" "Node" "" "" }}' }) })
    const kubeconfig = await t.kubeconfigFor([{ apiGroups: [''], resources: ['*'], verbs: ['*'] }])

    const run = await t.deploy(undefined, CHART, { kubeconfig })

    expect(run.outputs['failure-reason']).toBe('Forbidden')
    expect(run.annotations).toMatchObject([{ file: 'chart/templates/all.yaml', line: 7 }])
    expect(run.log).toContain('grant the deployer permission to list nodes')
  },
)

scenario("a first install applies a chart's CRDs, and its templates can use them", async (t) => {
  const group = `${t.namespace}.example.com`
  t.defer(() => t.kubectl(`delete crd widgets.${group} gadgets.${group} --ignore-not-found`))
  const custom = (kind: string) =>
    `---\napiVersion: ${group}/v1\nkind: ${kind}\nmetadata:\n  name: one\n  annotations: {kube-rollout/wait: "false"}\n`
  writeChart(t, {
    'crds/all.yaml': crd(group, 'Widget') + crd(group, 'Gadget'),
    'templates/widget.yaml': custom('Widget'),
    'templates/gadget.yaml': `{{ if .Capabilities.APIVersions.Has "${group}/v1/Gadget" }}
{{ if not (lookup "${group}/v1" "Gadget" .Release.Namespace "two") }}\n${custom('Gadget')}{{ end }}{{ end }}`,
    'templates/typo.yaml': `{{ if .Values.typo }}\n${custom('Widgit')}{{ end }}`,
  })

  const typo = await t.deploy(undefined, { ...CHART, set: 'typo=true' })
  expect(errorsOf(typo)[0]?.message).toContain('does not serve kind Widgit')
  expect(typo.annotations).toMatchObject([{ file: 'chart/templates/typo.yaml', line: 4 }])

  await t.given(undefined, CHART)
  expect(await t.kubectl(`get widgets.${group},gadgets.${group} -o name`)).toBe(
    `widget.${group}/one\ngadget.${group}/one`,
  )
})

scenario('an oci:// chart deploys from a registry, and a .tgz from a file', async (t) => {
  writeChart(t, { 'templates/all.yaml': report({ tag: '{{ .Values.tag }}' }) })
  await runHelm(t, 'package', 'chart')
  const chart = await serveOciChart(t, readFileSync(join(t.workspace, 'app-1.0.0.tgz')))

  await t.given(undefined, { ...CHART, chart, 'chart-version': '1.0.0', set: 'tag=20250131' })
  expect(await liveData(t)).toEqual({ tag: '20250131' })

  const missing = await t.deploy(undefined, { ...CHART, chart, 'chart-version': '2.0.0' })
  expect(errorsOf(missing)[0]?.message).toBe(`chart: could not pull ${chart}`)

  await t.given(undefined, { ...CHART, chart: 'app-1.0.0.tgz', set: 'tag=b' })
  expect(await liveData(t)).toEqual({ tag: 'b' })
})

scenario(
  'missing dependencies are built, also from a repository that was never added',
  async (t) => {
    const sizes = '{{ .Values.size }} {{ .Values.global.size }} {{ .Values.list | first }}'
    const subchart = { 'templates/all.yaml': report({ sizes }, "'{{ .Chart.Name }}'") }
    writeChart(t, subchart, 'local')
    writeChart(t, subchart, 'remote')
    await runHelm(t, 'package', 'remote', '--destination', 'repository')
    await runHelm(t, 'repo', 'index', 'repository')
    const host = await serve(t, ({ url = '' }, response) =>
      response.end(readFileSync(join(t.workspace, 'repository', url))),
    )
    writeChart(t, {
      'Chart.yaml': `dependencies:
- {name: local, version: 1.0.0, repository: "file://../local", alias: cache}
- {name: remote, version: 1.0.0, repository: "http://${host}"}`,
    })
    await runHelm(t, 'dependency', 'update', 'chart')
    await runTool('rm', ['-r', join(t.workspace, 'chart/charts')])
    t.write('one.yaml', 'cache: {size: 1, list: [a, b]}\nremote: {size: 2, list: [c]}')
    t.write('two.yaml', 'remote: {size: 3}')

    const set = 'cache.size=1000000\nglobal.size=9007199254740993\ncache.list[0]=2000000'
    await t.given(undefined, { ...CHART, values: 'one.yaml\ntwo.yaml', set })

    expect(await liveData(t, 'configmap/cache')).toEqual({
      sizes: '1000000 9007199254740993 2000000',
    })
    expect(await liveData(t, 'configmap/remote')).toEqual({ sizes: '3 9007199254740993 c' })
  },
)

scenario('a first deploy that another run overtakes renders again, as an upgrade', async (t) => {
  const namespace = `${t.namespace}-new`
  t.defer(() => t.kubectl(`delete namespace/${namespace} --ignore-not-found --wait=false`))
  writeChart(t, { 'templates/all.yaml': report({ as: OPERATION }) })
  const inputs = { ...CHART, namespace, 'create-namespace': 'true' }
  const proxy = await pauseWrite(t, isWriteTo(`/namespaces/${namespace}`))
  const slow = t.start(undefined, inputs, proxy)
  await proxy.paused()
  await t.given(undefined, inputs)

  proxy.resume()

  expect((await slow.done).outputs).toMatchObject({ status: 'Completed', revision: '2' })
  expect(await liveData(t, `configmap/settings -n ${namespace}`)).toEqual({ as: 'upgrade' })
})

scenario('render needs no cluster, and says what that changes', async (t) => {
  const found = '{{ len (lookup "v1" "Namespace" "" "default") }}'
  writeChart(t, { 'templates/all.yaml': report({ found, in: '{{ .Release.Namespace }}' }) })

  const run = await t.cli('render --chart chart --release shop -n shop --json'.split(' '))

  expect(JSON.parse(run.stdout).data).toEqual({ found: '0', in: 'shop' })
  expect(run.stderr).toContain('rendered without a cluster')
})
