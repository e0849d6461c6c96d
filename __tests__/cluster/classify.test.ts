import { describe, expect, test } from '@jest/globals'
import { ApiError, parseNetworkError, parseErrorResponse } from '../../src/cluster/api-error.js'
import { classify } from '../../src/cluster/classify.js'
import { apiErrorToProblem } from '../../src/cluster/problems.js'

const contacted = { contacted: true }
const WEBHOOK_FAILURE = 'Internal error occurred: failed calling webhook "check.lab.test":'

test.each<[number | string, string]>([
  [408, 'timeout'],
  [429, 'Too many requests, please try again later.'],
  [502, 'HTTP 502 Bad Gateway'],
  [503, 'the server is currently unable to handle the request'],
  [504, 'Timeout: request did not complete within the allotted timeout'],
  [500, 'etcdserver: leader changed'],
  [500, 'etcdserver: request timed out'],
  [500, 'rpc error: code = Unavailable desc = etcdserver: no leader'],
  [500, 'rpc error: code = Unknown desc = database is locked'],
  [500, `${WEBHOOK_FAILURE} dial tcp 10.0.0.1:443: connect: connection refused`],
  [500, `${WEBHOOK_FAILURE} no endpoints available for service "check"`],
  [409, 'Operation cannot be fulfilled on resourcequotas "all": the object has been modified'],
  ['ECONNRESET', 'socket hang up'],
  ['ECONNREFUSED', 'connect ECONNREFUSED'],
  ['EAI_AGAIN', 'getaddrinfo EAI_AGAIN'],
  ['ETIMEDOUT', 'no response within 35s'],
  ['EBADBODY', 'the response is incomplete or is not JSON'],
])('%s %s is retried up to max-retries and retry-timeout', (code, message) => {
  expect(classify({ code, message }, contacted)).toEqual({ reason: 'RetriesExhausted', budget: {} })
})

test.each<[number | string, string, string]>([
  [
    500,
    'failed to create typed patch object (a/b): .spec.replica: not declared',
    'InvalidManifest',
  ],
  [500, 'etcdserver: request is too large', 'InvalidManifest'],
  [413, 'Request entity too large: limit is 3145728', 'InvalidManifest'],
  [500, 'etcdserver: mvcc: database space exceeded', 'ClusterUnreachable'],
  [400, 'admission webhook "check.lab.test" denied the request: no', 'AdmissionDenied'],
  [500, 'admission webhook "a" denied the request: failed calling webhook', 'AdmissionDenied'],
  [422, "ValidatingAdmissionPolicy 'a' with binding 'b' denied request: no", 'AdmissionDenied'],
  [403, 'pods "web" is forbidden: violates PodSecurity "restricted:latest"', 'AdmissionDenied'],
  [409, 'Apply failed with 1 conflict: conflict with "helm": .spec.replicas', 'FieldConflict'],
  [
    500,
    'failed to prune fields: failed to convert merged object to last applied version: .spec.policy: field not declared in schema',
    'InvalidManifest',
  ],
  [500, '.spec.policy: field not declared in schema', 'InvalidManifest'],
  [500, 'errors:\n  .spec.a: expected string, got 1\n  .spec.b: expected map', 'InvalidManifest'],
  [500, 'request to convert CR to an invalid group/version: lab.test/v1alpha1', 'InvalidManifest'],
  [422, 'spec.replicas: Invalid value: -1: must be greater than or equal to 0', 'InvalidManifest'],
  [403, 'unable to create new content in namespace a because it is being terminated', 'Forbidden'],
  [404, 'namespaces "shop" not found', 'InvalidManifest'],
  [302, 'HTTP 302 Found', 'ClusterUnreachable'],
  ['DEPTH_ZERO_SELF_SIGNED_CERT', 'self-signed certificate', 'ClusterUnreachable'],
  ['ERR_TLS_CERT_ALTNAME_INVALID', 'Hostname/IP does not match', 'ClusterUnreachable'],
  ['EPROTO', 'wrong version number', 'ClusterUnreachable'],
])('%s %s fails without a retry, as %s', (code, message, reason) => {
  expect(classify({ code, message }, contacted)).toEqual({ reason })
})

test.each([
  [500, 'something new', contacted, 'RetriesExhausted', { milliseconds: 20_000 }],
  [401, 'Unauthorized', contacted, 'Unauthorized', { retries: 1, isConsecutive: true }],
  ['ECONNREFUSED', '', { contacted: false }, 'ClusterUnreachable', { milliseconds: 15_000 }],
  [404, '', { ...contacted, definedInDeploy: true }, 'InvalidManifest', { milliseconds: 15_000 }],
  [403, 'error looking up service account', contacted, 'InvalidManifest', { milliseconds: 15_000 }],
  [409, 'the object has been modified', contacted, 'RetriesExhausted', { retries: 5 }],
  [
    409,
    'the object has been modified',
    { ...contacted, hasPrecondition: true },
    'Superseded',
    undefined,
  ],
])('%s %s, given %j, has its own retry budget', (code, message, context, reason, budget) => {
  expect(classify({ code, message }, context)).toEqual({ reason, budget })
})

test.each([
  ['FieldValueInvalid', 'Invalid value: {"app":"web"}: field is immutable', 'ImmutableField'],
  ['FieldValueInvalid', 'Invalid value: ["None"]: may not change once set', 'ImmutableField'],
  ['FieldValueInvalid', 'Invalid value: {"name":"a"}: cannot change roleRef', 'ImmutableField'],
  ['FieldValueInvalid', 'Invalid value: "string": Value is immutable', 'ImmutableField'],
  ['FieldValueInvalid', 'Invalid value: "string": the zone cannot be changed', 'ImmutableField'],
  ['FieldValueForbidden', 'Forbidden: updates to parameters are forbidden.', 'ImmutableField'],
  [
    'FieldValueForbidden',
    'Forbidden: field is immutable when `immutable` is set',
    'ImmutableField',
  ],
  ['FieldValueForbidden', 'Forbidden: may not specify more than 1 handler type', 'InvalidManifest'],
  ['FieldValueInvalid', 'Invalid value: -1: must be greater than or equal to 0', 'InvalidManifest'],
  ['FieldValueInvalid', 'Invalid value: "it is immutable": must be a label', 'InvalidManifest'],
  ['FieldValueInvalid', 'Invalid value: "database is locked": must be a label', 'InvalidManifest'],
  ['FieldValueRequired', 'Required value: the zone is immutable, so choose one', 'InvalidManifest'],
])('a validation error with the cause %s "%s" is %s, whatever the name', (type, text, reason) => {
  const message = `Deployment.apps "immutable-cache" is invalid: spec.a: ${text}`
  const causes = [{ reason: type, field: 'spec.a', message: text }]
  expect(classify({ code: 422, message, causes }, contacted)).toEqual({ reason })
})

test("a webhook's denial stays a denial if it has causes", () => {
  const causes = [{ reason: 'FieldValueForbidden', field: 'spec.a', message: 'it is immutable' }]
  const message = 'admission webhook "a" denied the request: spec.a: it is immutable'
  expect(classify({ code: 422, message, causes }, contacted)).toEqual({ reason: 'AdmissionDenied' })
})

describe('parsing errors', () => {
  test('a Status provides the causes and the retry delay', () => {
    const details = {
      causes: [{ reason: 'FieldValueInvalid', field: 'spec.a', message: 'bad' }],
      retryAfterSeconds: 2,
    }
    expect(
      parseErrorResponse({ code: 422, body: JSON.stringify({ message: 'invalid', details }) }),
    ).toEqual({
      code: 422,
      message: 'invalid',
      causes: details.causes,
      retryAfterMs: 2000,
    })
  })

  test("a load balancer's HTML page becomes one short line", () => {
    const page = `<html>\n<h1>Bad  Gateway</h1>${'<p>more</p>'.repeat(1000)}`
    const { message, retryAfterMs } = parseErrorResponse({
      code: 502,
      body: page,
      retryAfterHeader: '7',
    })
    expect(message).toMatch(/^HTTP 502 Bad Gateway more [a-z ]{1,200}$/)
    expect(retryAfterMs).toBe(7000)
  })

  test('a page is cut between words, so that no part of a secret is left', () => {
    const body = `${'blocked '.repeat(24)}correct-horse-battery`
    expect(parseErrorResponse({ code: 403, body }).message).toMatch(/ blocked$/)
  })

  const refused = Object.assign(new Error('connect ECONNREFUSED'), { code: 'ECONNREFUSED' })
  test.each([
    ['the error itself', refused],
    ["the error's cause", new Error('fetch failed', { cause: refused })],
    ['an AggregateError', Object.assign(new AggregateError([refused]), { code: 'ECONNREFUSED' })],
  ])("Node's error code is found in %s", (_where, error) => {
    expect(parseNetworkError(error)).toEqual({ code: 'ECONNREFUSED', message: refused.message })
  })

  test('a Forbidden error names the missing permission', () => {
    const message =
      'User "ci" cannot patch resource "deployments" in API group "apps" in the namespace "shop"'
    const error = new ApiError('apply Deployment shop/web', { code: 403, message }, contacted)
    expect(apiErrorToProblem(error)).toEqual({
      reason: 'Forbidden',
      message: 'could not apply Deployment shop/web',
      detail: message,
      next: 'grant the deployer permission to patch deployments.apps in shop.',
    })
  })
})

test.each([
  ['ci', '/version', true],
  ['ci', '/apis/apps/v1', true],
  ['ci', '/openapi/v3', true],
  ['ci', '/metrics', false],
  ['system:anonymous', '/api', false],
])('a 403 for %s at %s may mean that the roles are not loaded yet: %s', (user, path, isRetried) => {
  const message = `forbidden: User "${user}" cannot get path "${path}"`
  const { reason, budget } = classify({ code: 403, message }, { contacted: true })
  expect([reason, budget !== undefined]).toEqual(['Forbidden', isRetried])
})
