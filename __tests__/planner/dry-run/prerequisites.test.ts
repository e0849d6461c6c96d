import { describe, expect, test } from '@jest/globals'
import { ApiError } from '../../../src/cluster/api-error.js'
import { prerequisiteFinder } from '../../../src/planner/dry-run/prerequisites.js'
import { changeOf, liveObject } from '../../support/objects.js'

function apiError(code: number, message: string): ApiError {
  return new ApiError('dry-run it', { code, message }, { contacted: true })
}

describe('the prerequisites of a rejected dry run', () => {
  const OTHER_OBJECTS = [
    ...[
      'Namespace/shop',
      'Namespace/other',
      'ServiceAccount/runner',
      'Role/reader',
      'ResourceQuota/cap',
    ].map((name) => liveObject(name)),
    liveObject('CustomResourceDefinition/widgets.example.com'),
    liveObject('ValidatingWebhookConfiguration/gate', { webhooks: [{ name: 'gate.example.com' }] }),
  ].map((each) => changeOf(each))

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
    const prerequisites = prerequisiteFinder(OTHER_OBJECTS)(
      apiError(code, message),
      changeOf(liveObject(kind)),
    )
    expect(prerequisites.map(({ ref }) => ref.name)).toEqual(names)
  })
})
