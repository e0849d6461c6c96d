import { expect, test } from '@jest/globals'
import { toObjectRef } from '../../src/cluster/api.js'
import { findSkippedInputWarning } from '../../src/release/prune-skipped-inputs.js'
import { changeOf, liveObject } from '../support/objects.js'

const removed = changeOf(liveObject('Deployment'))
const staying = changeOf(liveObject('ConfigMap'))
const remaining = [{ ...staying, manifest: { ...staying.manifest, input: 'k8s/settings.yaml' } }]

function warningFor(input: string | undefined, skippedInputs: string[], toDelete = [removed]) {
  const recorded = [{ ...toObjectRef(removed.ref), input }]
  return findSkippedInputWarning({ skippedInputs, recorded, remaining, toDelete })?.message
}

test.each<[string, string | undefined, string]>([
  ['its file', 'k8s/web.yaml', 'k8s/web.yaml'],
  ['its folder', 'k8s/web/app.yaml', 'k8s/web'],
  ['its file in a new temporary folder', '../tmp/a1/web.yaml', '../tmp/b2/web.yaml'],
  ['any file, if the record names none', undefined, 'k8s/values.yaml'],
])('a member is not pruned if %s was skipped', (_, input, skipped) => {
  expect(warningFor(input, [skipped])).toMatch(new RegExp(`^nothing is pruned.*: ${skipped}$`))
})

test.each<[string, string | undefined, string[]]>([
  ['nothing', undefined, []],
  ['an unrelated file', 'k8s/web.yaml', ['k8s/values.yaml']],
  ['a folder whose name starts the same', 'k8s/web.yaml', ['k8s/web']],
  ['a file of the same name in another folder', 'k8s/web.yaml', ['k8s/drafts/web.yaml']],
])('a member is pruned if %s was skipped', (_, input, skipped) => {
  expect(warningFor(input, skipped)).toBeUndefined()
})

test('a member with no recorded file that is kept anyway does not stop pruning', () => {
  expect(warningFor(undefined, ['k8s/values.yaml'], [])).toBeUndefined()
})
