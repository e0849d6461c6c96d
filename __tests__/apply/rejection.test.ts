import { describe, expect, test } from '@jest/globals'
import { ApiError } from '../../src/cluster/api-error.js'
import type { StatusCause } from '../../src/cluster/status-cause.js'
import { explainRejection } from '../../src/apply/rejection.js'
import { formatFieldPath } from '../../src/model/field-path.js'
import type { LiveObject } from '../../src/model/object.js'
import { changeOf, liveObject } from '../support/objects.js'

function apiError(code: number, message: string, causes?: StatusCause[]): ApiError {
  return new ApiError('dry-run it', { code, message, causes }, { contacted: true })
}

const invalid = (...causes: [string, string][]) =>
  apiError(
    422,
    causes.map((cause) => cause.join(': ')).join(),
    causes.map(([field, message]) => ({ field, message })),
  )
const typeError = (text: string) =>
  apiError(500, `failed to create typed patch object (shop/web; /v1, Kind=Any): ${text}`)

describe('a rejection', () => {
  /** Gives every field a line of its own, and records the field's path in `paths[line]`. */
  function numberFields(value: unknown, paths: string[], path: (string | number)[] = []) {
    const line = paths.push(formatFieldPath(path)) - 1
    if (typeof value !== 'object' || value === null) return line
    const children = Object.entries(value).map(([key, child]) => [
      key,
      numberFields(child, paths, [...path, Array.isArray(value) ? Number(key) : key]),
    ])
    return { line, children: Object.fromEntries(children) }
  }

  /** Returns the problem, with the path of the field that it points at as `at`. */
  function problemOf(error: ApiError, object: LiveObject, before?: LiveObject) {
    const change = changeOf(object, { before })
    const paths: string[] = []
    change.manifest.source = { file: 'app.yaml', lines: numberFields(object, paths) }
    const { position, ...problem } = explainRejection(error, change, 'shop')
    return { ...problem, at: paths[position?.line] }
  }

  const WEB = liveObject('Deployment', {
    spec: {
      replica: 1,
      paused: 'no',
      containers: [{ name: 'app', resources: { limits: { cpu: '1', memory: '1 GB' } } }],
    },
  })

  test('names the permission to create, although Kubernetes 1.29 does not', () => {
    const adviceFor = (reason: string) =>
      problemOf(apiError(403, `deployments.apps "web" is forbidden: ${reason}`), WEB).next

    expect(adviceFor('')).toBe('grant the deployer permission to create deployments.apps in shop.')
    expect(adviceFor('exceeded quota: small')).toBeUndefined()
  })

  test.each([
    [
      typeError('.spec.replica: field not declared in schema'),
      'spec.replica',
      'unknown field spec.replica',
    ],
    [
      apiError(400, 'strict decoding error: unknown field "spec.replica"'),
      'spec.replica',
      'unknown field spec.replica',
    ],
    [
      typeError('.spec.paused: expected boolean, got &{no}'),
      'spec.paused',
      'spec.paused: expected boolean, got no',
    ],
    [
      typeError('.spec.containers: duplicate entries for key [name="app"]'),
      'spec.containers[0]',
      'spec.containers[name="app"]: appears twice',
    ],
    [
      invalid(['spec.containers[0].image', 'Required value']),
      'spec.containers[0]',
      'spec.containers[0].image: Required value',
    ],
    [
      apiError(400, 'quantities must match the regular expression'),
      'spec.containers[0].resources.limits.memory',
      expect.stringContaining('not a quantity'),
    ],
  ])('points at the invalid field (%#)', (error, at, message) => {
    expect(problemOf(error, WEB)).toMatchObject({ reason: 'InvalidManifest', at, message })
  })

  test('of a whole spec names the immutable fields that changed', () => {
    const rule =
      "Forbidden: updates to statefulset spec for fields other than 'replicas', 'template' are forbidden"
    const before = liveObject('StatefulSet', {
      spec: { replicas: 1, serviceName: 'a', selector: { a: 1, defaulted: 1 } },
    })
    const set = liveObject('StatefulSet', {
      spec: { replicas: 2, serviceName: 'b', selector: { a: 1 } },
    })

    expect(problemOf(invalid(['spec', rule]), set, before)).toMatchObject({
      reason: 'ImmutableField',
      at: 'spec.serviceName',
      message: 'spec.serviceName cannot be changed once it is set',
    })
  })

  test('of a whole spec does not name a quantity that is only written differently', () => {
    const pvc = (storage: string, storageClassName: string) =>
      liveObject('PersistentVolumeClaim', {
        spec: { resources: { requests: { storage } }, storageClassName },
      })
    const error = invalid(['spec', 'Forbidden: spec is immutable after creation'])
    expect(problemOf(error, pvc('1024Mi', ''), pvc('1Gi', 'slow')).message).toBe(
      'spec.storageClassName cannot be changed once it is set',
    )
  })

  test('never advises recreating an object that holds data', () => {
    const error = invalid(['spec', 'Forbidden: spec is immutable after creation'])
    expect(problemOf(error, liveObject('PersistentVolumeClaim')).next).not.toContain('recreate')
  })

  test.each([
    typeError('.type: expected string, got map[string]interface {}{"key":"sesame"}'),
    invalid(['metadata.labels', 'Invalid value: "open \\"sesame\\"": a valid label must be']),
    invalid([
      'data[a]',
      `Invalid value: "<secret contents redacted>": invalid character 's' in sesame`,
    ]),
  ])('of a Secret leaves out the value (%#)', (error) => {
    expect(JSON.stringify(problemOf(error, liveObject('Secret')))).not.toContain('sesame')
  })

  test('by an admission policy quotes the policy', () => {
    const text = 'admission webhook "gate" denied the request: no tag latest'
    expect(problemOf(apiError(400, text), WEB)).toMatchObject({
      reason: 'AdmissionDenied',
      detail: text,
    })
  })
})
