import { describe, expect, test } from '@jest/globals'
import { ApiError, type StatusCause } from '../../src/cluster/api-error.js'
import { prerequisitesAmong } from '../../src/deploy/plan/prerequisites.js'
import { rejection } from '../../src/deploy/plan/rejection.js'
import { formatFieldPath } from '../../src/manifests/field-path.js'
import type { LiveObject } from '../../src/model/object.js'
import { change, live } from './changes.js'

function refusal(code: number, message: string, causes?: StatusCause[]): ApiError {
  return new ApiError('dry-run it', { code, message, causes }, { contacted: true })
}

const invalid = (...causes: [string, string][]) =>
  refusal(
    422,
    causes.map((cause) => cause.join(': ')).join(),
    causes.map(([field, message]) => ({ field, message })),
  )
const untyped = (words: string) =>
  refusal(500, `failed to create typed patch object (shop/web; /v1, Kind=Any): ${words}`)

describe('a rejection', () => {
  /** With the blamed field in the place of the file. */
  function problemOf(error: ApiError, object: LiveObject, before?: LiveObject) {
    const member = change(object, { before })
    member.manifest.locate = (path = []) => ({ file: formatFieldPath(path) })
    const { position, ...problem } = rejection(error, member, { namespace: 'shop' })
    return { ...problem, at: position?.file }
  }

  const WEB = live('Deployment', {
    spec: {
      replica: 1,
      paused: 'no',
      containers: [{ name: 'app', resources: { limits: { cpu: '1', memory: '1 GB' } } }],
    },
  })

  test.each([
    [
      untyped('.spec.replica: field not declared in schema'),
      'spec.replica',
      'unknown field spec.replica',
    ],
    [
      refusal(400, 'strict decoding error: unknown field "spec.replica"'),
      'spec.replica',
      'unknown field spec.replica',
    ],
    [
      untyped('.spec.paused: expected boolean, got &{no}'),
      'spec.paused',
      'spec.paused: expected boolean, got no',
    ],
    [
      untyped('.spec.containers: duplicate entries for key [name="app"]'),
      'spec.containers[0]',
      'spec.containers[name="app"]: is there twice',
    ],
    [
      invalid(['spec.containers[0].image', 'Required value']),
      'spec.containers[0]',
      'spec.containers[0].image: Required value',
    ],
    [
      refusal(400, 'quantities must match the regular expression'),
      'spec.containers[0].resources.limits.memory',
      expect.stringContaining('not a quantity'),
    ],
  ])('is on its field (%#)', (error, at, message) => {
    expect(problemOf(error, WEB)).toMatchObject({ reason: 'InvalidManifest', at, message })
  })

  test('of a whole spec names the fields that differ and may not', () => {
    const rule =
      "Forbidden: updates to statefulset spec for fields other than 'replicas', 'template' are forbidden"
    const before = live('StatefulSet', {
      spec: { replicas: 1, serviceName: 'a', selector: { a: 1, defaulted: 1 } },
    })
    const set = live('StatefulSet', { spec: { replicas: 2, serviceName: 'b', selector: { a: 1 } } })

    expect(problemOf(invalid(['spec', rule]), set, before)).toMatchObject({
      reason: 'ImmutableField',
      at: 'spec.serviceName',
      message: 'spec.serviceName cannot be changed once it is set',
    })
  })

  test('never advises to recreate what holds data', () => {
    const error = invalid(['spec', 'Forbidden: spec is immutable after creation'])
    expect(problemOf(error, live('PersistentVolumeClaim')).next).not.toContain('recreate')
  })

  test.each([
    untyped('.type: expected string, got map[string]interface {}{"key":"sesame"}'),
    invalid(['metadata.labels', 'Invalid value: "open \\"sesame\\"": a valid label must be']),
    invalid([
      'data[a]',
      `Invalid value: "<secret contents redacted>": invalid character 's' in sesame`,
    ]),
  ])('of a Secret leaves out the value (%#)', (error) => {
    expect(JSON.stringify(problemOf(error, live('Secret')))).not.toContain('sesame')
  })

  test('by a policy passes on its words', () => {
    const words = 'admission webhook "gate" denied the request: no tag latest'
    expect(problemOf(refusal(400, words), WEB)).toMatchObject({
      reason: 'AdmissionDenied',
      detail: words,
    })
  })
})

describe('what may cure a refused dry run', () => {
  const SIBLINGS = [
    ...[
      'Namespace/shop',
      'Namespace/other',
      'ServiceAccount/runner',
      'Role/reader',
      'ResourceQuota/cap',
    ].map((name) => live(name)),
    live('CustomResourceDefinition/widgets.example.com'),
    live('ValidatingWebhookConfiguration/gate', { webhooks: [{ name: 'gate.example.com' }] }),
  ].map((each) => change(each))

  test.each([
    ['ConfigMap', 404, 'namespaces "shop" not found', ['shop']],
    [
      'Widget',
      500,
      'failed to create typed patch object: .spec.new: field not declared',
      ['widgets.example.com'],
    ],
    [
      'Pod',
      403,
      'error looking up service account shop/runner: serviceaccount "runner" not found',
      ['runner'],
    ],
    ['RoleBinding', 404, 'roles.rbac.authorization.k8s.io "reader" not found', ['shop', 'reader']],
    ['Pod', 403, 'exceeded quota: cap', ['shop', 'cap']],
    ['Pod', 500, 'failed calling webhook "gate.example.com": no endpoints', ['gate']],
    ['Pod', 500, 'failed calling webhook "foreign.example.com": no endpoints', []],
    ['Pod', 422, 'spec.containers: Required value', []],
  ])('a %s: %s %s', (kind, code, message, names) => {
    const cures = prerequisitesAmong(SIBLINGS)(refusal(code, message), change(live(kind)))
    expect(cures.map(({ ref: address }) => address.name)).toEqual(names)
  })
})
