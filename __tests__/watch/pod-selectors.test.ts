import { expect, test } from '@jest/globals'
import { podSelectors } from '../../src/watch/selectors.js'

function workload(selector: object | undefined, kind = 'Deployment') {
  return { apiVersion: 'apps/v1', kind, metadata: { name: 'work' }, spec: { selector } }
}
const labelled = (matchLabels: object) => workload({ matchLabels })
const expressed = (operator: string, values?: string[]) =>
  workload({ matchExpressions: [{ key: 'app', operator, values }] })

test.each([
  ['one workload', [labelled({ app: 'a', tier: 'web' })], ['app=a,tier=web']],
  [
    'a shared key',
    [labelled({ app: 'a', team: 'x' }), labelled({ app: 'b', team: 'x', tier: 'db' })],
    ['app in (a,b),team=x', 'app in (a,b),team=x'],
  ],
  ['no shared key', [labelled({ app: 'a' }), labelled({ name: 'b' })], ['app=a', 'name=b']],
  ['an In expression', [expressed('In', ['a', 'b'])], ['app in (a,b)']],
  ['another expression', [expressed('Exists'), labelled({ app: 'a' })], [undefined, 'app=a']],
  ['a Job that has no selector yet', [workload(undefined, 'Job')], ['job-name=work']],
])('%s', (_name, workloads, expected) => {
  const selectors = podSelectors(workloads)
  expect(workloads.map((each) => selectors.get(each))).toEqual(expected)
})

test('a thousand workloads share a few selectors, each short enough for a URL', () => {
  const names = Array.from({ length: 1000 }, (_, index) => `service-number-${index}`)
  const selectors = [...podSelectors(names.map((app) => labelled({ app }))).values()]

  expect(new Set(selectors).size).toBeLessThan(10)
  for (const [index, selector = ''] of selectors.entries()) {
    expect(encodeURIComponent(selector).length).toBeLessThan(4096)
    expect(selector.split(/[(,)]/)).toContain(names[index])
  }
})
