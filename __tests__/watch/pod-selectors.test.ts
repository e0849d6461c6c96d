import { expect, test } from '@jest/globals'
import type { KubeObject } from '../../src/model/object.js'
import { podSelectorOf, sharedPodSelectors } from '../../src/watch/pod-selectors.js'

function workload(selector: object | undefined, kind = 'Deployment') {
  return { apiVersion: 'apps/v1', kind, metadata: { name: 'work' }, spec: { selector } }
}
const withLabels = (matchLabels: object) => workload({ matchLabels })
const withExpression = (operator: string, values?: string[]) =>
  workload({ matchExpressions: [{ key: 'app', operator, values }] })

/** Returns the shared selector of each workload, in the same order. */
function selectorsOf(objects: KubeObject[]) {
  const workloads = objects.map((object, index) => ({ id: `workload-${index}`, object }))
  const selectors = sharedPodSelectors(workloads)
  return workloads.map(({ id }) => selectors.get(id))
}

test.each([
  ['one workload', [withLabels({ app: 'a', tier: 'web' })], ['app=a,tier=web']],
  ['a ReplicationController', [workload({ app: 'a' }, 'ReplicationController')], ['app=a']],
  [
    'workloads with a common label key',
    [withLabels({ app: 'a', team: 'x' }), withLabels({ app: 'b', team: 'x', tier: 'db' })],
    ['app in (a,b),team=x', 'app in (a,b),team=x'],
  ],
  [
    'workloads with no common label key',
    [withLabels({ app: 'a' }), withLabels({ name: 'b' })],
    ['app=a', 'name=b'],
  ],
  ['an In expression', [withExpression('In', ['a', 'b'])], ['app in (a,b)']],
  [
    'an expression other than In',
    [withExpression('Exists'), withLabels({ app: 'a' })],
    [undefined, 'app=a'],
  ],
  ['a Job that has no selector yet', [workload(undefined, 'Job')], ['job-name=work']],
])('selectors for %s', (_name, workloads, expected) => {
  expect(selectorsOf(workloads)).toEqual(expected)
})

test('a workload that shares no selector gets one for its own labels', () => {
  expect(podSelectorOf(withLabels({ app: 'a', tier: 'web' }))).toBe('app=a,tier=web')
  expect(podSelectorOf(withExpression('Exists'))).toBeUndefined()
})

test('a thousand workloads share a few selectors, each short enough for a URL', () => {
  const names = Array.from({ length: 1000 }, (_, index) => `service-number-${index}`)
  const selectors = selectorsOf(names.map((app) => withLabels({ app })))

  expect(new Set(selectors).size).toBeLessThan(10)
  for (const [index, selector = ''] of selectors.entries()) {
    expect(encodeURIComponent(selector).length).toBeLessThan(4096)
    expect(selector.split(/[(,)]/)).toContain(names[index])
  }
})
