// What a user sees when a chart or its values are wrong.
import { expect } from '@jest/globals'
import { CHART, configMap, failFirst, scenario, secret, writeChart } from './support/index.js'

const SERVICE = `{{- if true }}
{{- /* The rendered lines have other numbers. */}}
apiVersion: v1
kind: Service
metadata:
  name: web
  labels:
    {{- toYaml (dict "a" "1" "b" "2" "c" "3" "d" "4") | nindent 4 }}
spec:
  ports:
    - name: http
      port: {{ .Values.port }}
{{- end }}
`
const SCHEMA = JSON.stringify({ properties: { db: { properties: { token: { pattern: '^a' } } } } })

const CASES: Record<
  string,
  { files: Record<string, string>; values?: string; set?: string; at: string; says: RegExp }
> = {
  'a helper that fails': {
    files: {
      'templates/_helpers.tpl': '{{ define "host" }}\n{{ .Values.ingress.host }}{{ end }}',
      'templates/all.yaml': '{{ include "host" . }}',
    },
    at: 'chart/templates/_helpers.tpl:2',
    says: /nil pointer/,
  },
  'invalid YAML': {
    files: { 'templates/web.yaml': SERVICE },
    set: 'port=hunter22: b',
    at: 'chart/templates/web.yaml:12',
    says: /not valid YAML/,
  },
  'a Secret without a kind': {
    files: {
      'templates/all.yaml': '\napiVersion: v1\nmetadata: {name: a}\nstringData: {a: hunter22}',
    },
    at: 'chart/templates/all.yaml:2',
    says: /has no kind/,
  },
  'a label that is a number': {
    files: { 'templates/web.yaml': SERVICE.replace('"4"', '4') },
    set: 'port=80',
    at: 'chart/templates/web.yaml:8',
    says: /must be a string/,
  },
  'a field that the server rejects': {
    files: { 'templates/web.yaml': SERVICE },
    set: 'port=hunter22',
    at: 'chart/templates/web.yaml:12',
    says: /port/,
  },
  'an error that quotes set, a values file and a live Secret': {
    files: {
      'templates/all.yaml': `\n{{ $live := lookup "v1" "Secret" .Release.Namespace "keys" }}
{{ fail (printf "not %s, %s or %s" .Values.a .Values.password $live.data.key) }}`,
    },
    set: 'a=hunter22-set',
    values: 'password: hunter22-file',
    at: 'chart/templates/all.yaml:3',
    says: /not \*\*\*, \*\*\* or \*\*\*/,
  },
  'a value that the schema rejects': {
    files: { 'values.schema.json': SCHEMA, 'templates/all.yaml': configMap({}) },
    values: 'a: 1\ndb:\n  token: hunter22',
    at: 'prod.yaml:3',
    says: /db\.token: .*not match pattern/,
  },
  "a syntax error in the chart's own values": {
    files: { 'values.yaml': 'a: 1\nb: hunter22: c', 'templates/all.yaml': configMap({}) },
    at: 'chart/values.yaml:2',
    says: /not valid YAML/,
  },
}

scenario('a read that takes longer than Helm waits is no error of the chart', async (t) => {
  writeChart(t, { 'templates/all.yaml': configMap({}) })
  const proxy = await t.faultProxy(failFirst(1, ({ path }) => path === '/version', 'hang'))

  const run = await t.deploy(undefined, CHART, proxy)

  expect(run.outputs).toMatchObject({ phase: 'Completed', 'retry-count': '1' })
})

for (const [name, { files, values = '{}', set, at, says }] of Object.entries(CASES)) {
  scenario(`${name} is annotated on its line, without any value`, async (t) => {
    await t.apply(secret({ key: 'hunter22-live' }))
    writeChart(t, files)
    t.write('prod.yaml', values)

    const run = await t.deploy(undefined, { ...CHART, values: 'prod.yaml', set })

    expect(run.outputs['failure-reason']).toBe('InvalidManifest')
    expect(run.annotations.map(({ file, line }) => `${file}:${line}`)).toEqual([at])
    expect(run.log).toMatch(says)
    expect(JSON.stringify(run)).not.toMatch(/hunter22|aHVudGVyMj/)
  })
}
