// Charts that generate a value on every render, without `lookup`.
import { X509Certificate } from 'node:crypto'
import { expect } from '@jest/globals'
import {
  CHART,
  deployment,
  FORBIDDEN,
  liveData,
  READY,
  resultsOf,
  scenario,
  secret,
  type TestContext,
  warningsOf,
  writeChart,
} from './support/index.js'

const DATABASE_SECRET = `{{ $password := randAlphaNum 16 }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ b64enc $password }}
stringData:
  url: postgres://app:{{ $password }}@{{ .Values.host }}/shop
`

const webWith = (annotation: string, container = '') =>
  deployment({ pod: 'nodeName: virtual', container: `${READY}\n${container}` }).replace(
    'metadata: {labels: {app: web}}',
    `metadata:\n      labels: {app: web}\n      annotations:\n        ${annotation}`,
  )

const FILES = {
  'values.yaml': 'host: old-db',
  'templates/secret.yaml': DATABASE_SECRET,
  'templates/web.yaml': webWith(
    'checksum/secret: {{ include (print $.Template.BasePath "/secret.yaml") . | sha256sum }}',
  ),
}

async function readSecret(t: TestContext, name = 'db'): Promise<Record<string, string>> {
  const data = (await liveData(t, `secret/${name}`)) as Record<string, string>
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]))
}

scenario('a generated password is kept, and pods restart only for a real change', async (t) => {
  writeChart(t, {
    ...FILES,
    'templates/unrelated.yaml':
      secret({ key: '{{ randAlphaNum 16 }}' }) +
      webWith(
        'checksum/keys: {{ randAlphaNum 16 | sha256sum }}',
        'envFrom: [{secretRef: {name: keys}}]',
      ).replaceAll('web', 'other'),
  })
  await t.given(undefined, CHART)
  const { password = '' } = await readSecret(t)

  const again = await t.given(undefined, CHART)
  expect(again.outputs).toMatchObject({ changed: 'false', revision: '1' })
  expect(again.annotations).toMatchObject([
    { level: 'notice', file: 'chart/templates/secret.yaml', line: 6 },
    { level: 'notice', file: 'chart/templates/unrelated.yaml' },
  ])
  expect(again.log).toContain('kept the live value of password, url')

  const moved = await t.given(undefined, { ...CHART, set: 'host=new-db' })
  expect(await readSecret(t)).toEqual({ password, url: `postgres://app:${password}@new-db/shop` })
  expect(resultsOf(moved)).toMatchObject({
    'Deployment/web': 'Configured Ready',
    'Deployment/other': 'Unchanged Ready',
  })
  expect(JSON.stringify([again, moved])).not.toContain(password)
})

scenario('pods restart for a change that a failed run applied only to the Secret', async (t) => {
  writeChart(t, FILES)
  await t.given(undefined, CHART)
  const inputs = { ...CHART, set: 'host=new-db', rollback: 'never' }
  const proxy = await t.faultProxy(({ isWrite, path }) =>
    isWrite && path.endsWith('/deployments/web') ? FORBIDDEN : undefined,
  )
  await t.deploy(undefined, inputs, proxy)

  expect(resultsOf(await t.given(undefined, inputs))).toEqual({
    'Secret/db': 'Unchanged Ready',
    'Deployment/web': 'Configured Ready',
  })
})

scenario(
  'an annotation that is random on purpose restarts pods, and a watch accepts it',
  async (t) => {
    writeChart(t, {
      ...FILES,
      'templates/web.yaml': webWith('rollme: {{ randAlphaNum 5 | quote }}'),
    })
    await t.given(undefined, CHART)

    expect(resultsOf(await t.given(undefined, CHART))['Deployment/web']).toBe('Configured Ready')
    const watch = await t.given(undefined, { ...CHART, mode: 'watch', strict: 'true' })
    expect(warningsOf(watch)).toEqual([])
  },
)

scenario('a generated certificate and its authority are kept or replaced together', async (t) => {
  writeChart(t, {
    'templates/tls.yaml': `{{ $ca := genCAWithKey "ca" 365 (genPrivateKey "ecdsa") }}
{{ $cert := genSignedCertWithKey "web" nil nil 10 $ca (genPrivateKey "ecdsa") }}
apiVersion: v1
kind: Secret
metadata: {name: tls}
data: {tls.crt: {{ b64enc $cert.Cert }}, tls.key: {{ b64enc $cert.Key }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Values.client | default "settings" }} }
data: {caBundle: {{ b64enc $ca.Cert }} }
`,
  })
  const isTrusted = async () => {
    const { caBundle } = (await liveData(t)) as { caBundle: string }
    const certificate = new X509Certificate((await readSecret(t, 'tls'))['tls.crt'] ?? '')
    return certificate.verify(new X509Certificate(atob(caBundle)).publicKey)
  }
  await t.given(undefined, CHART)

  const again = await t.given(undefined, CHART)
  expect(again.outputs.changed).toBe('false')
  expect(warningsOf(again)).toEqual([expect.stringContaining('tls.crt is valid only until')])

  const plan = await t.given(undefined, { ...CHART, mode: 'plan', set: 'client=another' })
  expect(plan.log).toContain('has not signed the live certificate')

  await t.kubectl('delete secret tls')
  await t.given(undefined, CHART)
  expect(await isTrusted()).toBe(true)
})

scenario(
  'a checksum of a Secret that is looked up changes only when that Secret does',
  async (t) => {
    const live = (name: string) => `(lookup "v1" "Secret" .Release.Namespace "${name}")`
    const password = `dig "data" "password" (randAlphaNum 16 | b64enc) ${live('db')} | b64dec`
    writeChart(t, {
      ...FILES,
      'templates/secret.yaml': DATABASE_SECRET.replace('randAlphaNum 16', password),
      'templates/other.yaml': webWith(
        `checksum/keys: {{ toJson ${live('keys')} | sha256sum }}`,
      ).replaceAll('web', 'other'),
    })
    await t.given(undefined, CHART)
    await t.apply(secret({ not: 'in the chart' }))

    expect(resultsOf(await t.given(undefined, CHART))).toEqual({
      'Secret/db': 'Unchanged Ready',
      'Deployment/web': 'Unchanged Ready',
      'Deployment/other': 'Configured Ready',
    })

    await t.kubectl([
      'patch',
      'secret/db',
      '-p',
      JSON.stringify({ stringData: { password: 'rotated' } }),
    ])
    expect(resultsOf(await t.given(undefined, CHART))['Deployment/web']).toBe('Configured Ready')
  },
)
