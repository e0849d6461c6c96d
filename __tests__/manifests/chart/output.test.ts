// Reading what Helm prints. The error texts are those of Helm 3.19 and 4.2, unless they say otherwise.
import { expect, test } from '@jest/globals'
import { explainHelmError } from '../../../src/manifests/chart/errors.js'
import { parseOutput, traceLines } from '../../../src/manifests/chart/output.js'
import { parseFile } from '../../../src/manifests/parse/documents.js'
import { InputBudget } from '../../../src/manifests/parse/limits.js'

test('each rendered line is traced to its own line, or to the action that printed it', () => {
  const template = [
    '{{- if .Values.enabled }}',
    'metadata:',
    '  labels:',
    '    {{- with .Values.labels }}',
    '    {{- toYaml . | nindent 4 }}',
    '    {{- end }}',
    'ports:',
    '  - port: {{ .Values.port }}',
    '{{- end }}',
  ]
  const rendered = ['metadata:', '  labels:', '    a: b', '    c: d', 'ports:', '  - port: 80']
  expect(traceLines(rendered.join('\n'), template.join('\r\n'))).toEqual([2, 3, 5, 5, 7, 8])
})

test('every document of a crds/ file is traced to it, without a line if it is in an archive', () => {
  const output = '---\n# Source: app/crds/all.yaml\n---\na: é\n---\nb: 2\n'
  expect(parseOutput(Buffer.from(output), (path) => `/none/${path}`).documents).toEqual([
    { value: { a: 'é' }, source: { file: '/none/app/crds/all.yaml' } },
    { value: { b: 2 }, source: { file: '/none/app/crds/all.yaml' } },
  ])
})

const SCHEMA_ERROR =
  "values don't meet the specifications of the schema(s) in the following chart(s):"
const VALUES = 'port: a\nhosts:\n  - b\ndb:\n  port: c\nextra: 1\nreplicas: d'

test.each([
  ['execution error at (app/templates/a.yaml:2:6): a host is required', 'app/templates/a.yaml:2'],
  ['parse error at (app/templates/a.yaml:3): function "x" not defined', 'app/templates/a.yaml:3'],
  [
    'template: app/templates/a.yaml:2:6: executing "app/templates/a.yaml" at <include "a" .>: error calling include: template: app/templates/_h.tpl:4:10: executing "a" at <.Values.x.y>: nil pointer',
    'app/templates/_h.tpl:4',
  ],
  [
    'app/templates/a.yaml:2:6\n  executing "app/templates/a.yaml" at <include "a" .>:\n    error calling include:\napp/templates/_h.tpl:4:10\n  executing "a" at <.Values.x.y>:\n    nil pointer',
    'app/templates/_h.tpl:4',
  ],
  [
    'template: app/templates/a.yaml:2:6: executing "app/templates/a.yaml" at <tpl .Values.a .>: error calling tpl: template: gotpl:3:10: executing "gotpl" at <.a.b>: nil pointer',
    'app/templates/a.yaml:2',
  ],
  ['YAML parse error on app/templates/a.yaml: error unmarshaling JSON', 'app/templates/a.yaml'],
  ['chart requires kubeVersion: >=9.0.0 which is incompatible with Kubernetes v1.34.3', ''],
  [`${SCHEMA_ERROR}\napp:\n- at '/hosts/0': got string, want object`, 'prod.yaml:3'],
  [`${SCHEMA_ERROR}\ndb:\n- at '/port': got string, want integer`, 'prod.yaml:5'],
  [`${SCHEMA_ERROR}\napp:\n- at '': additional properties 'extra' not allowed`, 'prod.yaml:6'],
  // This value is also in `set`, which wins.
  [`${SCHEMA_ERROR}\napp:\n- at '/replicas': got string, want integer`, ''],
  // Helm 3.17.
  [`${SCHEMA_ERROR}\napp:\n- hosts.0: Invalid type. Expected: object`, 'prod.yaml:3'],
])('%j is placed at %j', (message, expected) => {
  const { documents: valuesFiles } = parseFile(Buffer.from(VALUES), 'prod.yaml', new InputBudget())
  const problems = explainHelmError(message, {
    fileOf: String,
    valuesFiles,
    setPaths: [['replicas']],
  })
  const places = problems.map(({ position }) =>
    [position?.file, position?.line].filter(Boolean).join(':'),
  )
  expect(places).toEqual([expected])
})

test.each([
  `unable to decode "": Object 'Kind' is missing in '{"stringData":{"a":"hunter22"}}'`,
  `YAML parse error on app/templates/a.yaml: yaml: unknown anchor 'hunter22' referenced`,
  `YAML parse error on app/templates/a.yaml: yaml: invalid map key: map[string]interface {}{"hunter22":nil}`,
])('rendered text is cut from %j', (message) => {
  const problems = explainHelmError(message, { fileOf: String, valuesFiles: [], setPaths: [] })
  expect(problems[0]?.detail).toMatch(/(is missing|unknown anchor|invalid map key)$/)
})
