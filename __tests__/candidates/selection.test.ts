import { describe, expect, test } from '@jest/globals'
import {
  changesBeforeCandidates,
  configToCopy,
  findHookConfigInUse,
} from '../../src/candidates/phases.js'
import { findReasonNotToRunTwice, findServiceMismatch } from '../../src/candidates/refusals.js'
import { type DeploymentUpdate, selectDeployments } from '../../src/candidates/selection.js'
import type { Change } from '../../src/plan/plan.js'
import {
  created,
  namesOf,
  newConfig,
  newVersion,
  object,
  service,
  unchanged,
  updated,
  workload,
} from './fixtures.js'

const stage = (number: number) => ({ annotations: { stage: String(number) } })
const WEB = newVersion('Deployment/web', { reads: ['settings'] })

describe('which Deployments get a candidate', () => {
  const readingKey = (key: string) => ({
    pod: { volumes: [{ configMap: { name: 'settings', items: [{ key }] } }] },
  })
  const web = (options = {}) => workload('Deployment/web', options)

  test.each<[string, Change[], string[]]>([
    ['a new pod template', [WEB], ['web']],
    [
      'changed config that it reads',
      [newConfig('settings'), unchanged(web(readingKey('colour')))],
      ['web'],
    ],
    [
      'not for a key that it does not read',
      [newConfig('settings'), unchanged(web(readingKey('size')))],
      [],
    ],
    ['not for a new replica count', [updated(web(), web({ spec: { replicas: 5 } }))], []],
    ['not a first deploy', [created(web())], []],
    ['not an unchanged one', [unchanged(web())], []],
    ['not another kind', [newVersion('StatefulSet/db')], []],
    [
      'not an exempt one',
      [newVersion('Deployment/web', { annotations: { strategy: 'rolling' } })],
      [],
    ],
    [
      'not one that is scaled to zero',
      [newVersion('Deployment/web', { spec: { replicas: 0 } })],
      [],
    ],
    ['not a paused one', [newVersion('Deployment/web', { spec: { paused: true } })], []],
    ['those of several stages', [WEB, newVersion('Deployment/api', stage(1))], ['web', 'api']],
  ])('%s', (_, changes, names) => {
    const { selected, warnings } = selectDeployments(changes)
    expect([namesOf(selected), warnings]).toEqual([names, []])
  })

  test.each<[Change[], string]>([
    [[newVersion('Deployment/api', { available: 0 })], 'none of its pods is available'],
    [
      [created(workload('Job/migrate', stage(1))), newVersion('Deployment/api', stage(2))],
      'it comes after Job shop/migrate',
    ],
  ])('warns of one that is updated in place: case %#', (changes, reason) => {
    const { selected, warnings } = selectDeployments([WEB, ...changes])
    expect(namesOf(selected)).toEqual(['web'])
    expect(warnings).toMatchObject([
      { object: { name: 'api' }, message: expect.stringContaining(reason) },
    ])
  })
})

describe('what is applied before the candidates', () => {
  const custom = (kindAndName: string) => object(kindAndName, { apiVersion: 'example.com/v1' })
  const migration = (reads: string[]) => created(workload('Job/migrate', { ...stage(-1), reads }))
  const database = (reads: string[]) => newVersion('StatefulSet/db', { ...stage(-1), reads })

  test.each<[string, Change[], string[]]>([
    ['an earlier stage', [migration([]), database([])], ['migrate', 'db']],
    [
      'permissions and new config',
      [updated(object('Role/reader')), created(object('Secret/keys'))],
      ['reader', 'keys'],
    ],
    [
      'new dependencies',
      [created(workload('Deployment/cache')), created(custom('Certificate/tls'))],
      ['cache', 'tls'],
    ],
    [
      'nothing new that affects the stable version',
      [
        custom('ScaledObject/a'),
        custom('HTTPRoute/b'),
        custom('AuthorizationPolicy/c'),
        object('CronJob/d'),
      ].map(created),
      [],
    ],
    ['no Job of the same stage', [created(workload('Job/report'))], []],
    ['no update in the same stage', [newVersion('StatefulSet/db')], []],
    ['nothing of a later stage', [created(workload('Deployment/cache', stage(1)))], []],
    [
      'not the stable config, even for a Job',
      [newConfig('settings'), migration(['settings'])],
      ['migrate'],
    ],
    ['not the stable config of an earlier stage', [newConfig('settings', { stage: '-1' })], []],
    ['no config whose readers are unknown', [newConfig('flags')], []],
    [
      'config that only an earlier stage reads',
      [newConfig('tuning'), database(['tuning'])],
      ['tuning', 'db'],
    ],
    [
      'no workload that needs the stable config changed, nor its own config',
      [newConfig('settings'), newConfig('tuning'), database(['settings', 'tuning'])],
      [],
    ],
    ['nothing whose prerequisite waits', [{ ...migration([]), prerequisites: [WEB.id] }], []],
  ])('%s', (_, changes, names) => {
    expect(namesOf(changesBeforeCandidates([WEB, ...changes], 0, new Set([WEB.id])))).toEqual(names)
  })

  test('only changed config that is needed and still waits is copied', () => {
    const [needed, early, unused] = ['a', 'b', 'c'].map((name) => newConfig(name))
    const same = unchanged(object('ConfigMap/d'))
    const reader = workload('Deployment/web', { reads: ['a', 'b', 'd'] })
    expect(namesOf(configToCopy([needed, early, unused, same], [early], [reader]))).toEqual(['a'])
  })
})

describe('what is refused', () => {
  const web = (options = {}) => newVersion('Deployment/web', options) as DeploymentUpdate
  const claim = (...accessModes: string[]) =>
    object('PersistentVolumeClaim/data', { spec: { accessModes } })

  test.each([
    [{ spec: { strategy: { type: 'Recreate' } } }, [], 'its strategy is Recreate'],
    [{}, [undefined, claim('ReadWriteOnce')], 'its PVC data is ReadWriteOnce'],
    [{}, [claim('ReadWriteOncePod')], 'its PVC data is ReadWriteOncePod'],
  ])('a Deployment that cannot run twice: case %#', (options, claims, cause) => {
    expect(findReasonNotToRunTwice(web(options), claims)).toMatchObject({
      message: expect.stringContaining(cause),
      next: expect.stringContaining('kube-rollout/strategy: rolling'),
    })
  })

  test('not a volume that many nodes can mount', () => {
    const claims = [claim('ReadWriteOnce', 'ReadWriteMany'), claim('ReadOnlyMany')]
    expect(findReasonNotToRunTwice(web(), claims)).toBeUndefined()
  })

  const versioned = (version: string) => ({ app: 'web', version })
  const relabelled = updated(
    workload('Deployment/web', { labels: versioned('1') }),
    workload('Deployment/web', { labels: versioned('2') }),
  ) as DeploymentUpdate

  test.each<[string, object, object, string | undefined]>([
    [
      'a selector that moves',
      { selector: versioned('1') },
      { selector: versioned('2') },
      'the selector',
    ],
    ['a targetPort that moves', {}, { ports: [{ port: 80, targetPort: 9090 }] }, 'a targetPort'],
    [
      'not a defaulted targetPort',
      { ports: [{ port: 80, targetPort: 80, protocol: 'TCP' }] },
      {},
      undefined,
    ],
    ['not another port', {}, { ports: [{ port: 80 }, { port: 81 }] }, undefined],
    [
      'not a Service that is pinned',
      { selector: { app: 'web', 'pod-template-hash': 'a' } },
      {},
      undefined,
    ],
  ])('%s', (_, before, after, cause) => {
    const problem = findServiceMismatch(relabelled, updated(service(before), service(after)))
    expect(problem?.message).toEqual(cause && expect.stringContaining(cause))
  })
})

test.each<[string, Change, string[]]>([
  ['changed config that the stable pods read', newConfig('settings'), ['settings']],
  ['not config that they do not read', newConfig('other'), []],
  ['not unchanged config', unchanged(object('ConfigMap/settings')), []],
])('a pre-hook gets a warning: %s', (_, hook, names) => {
  const warnings = findHookConfigInUse([hook], [WEB as DeploymentUpdate])
  expect(warnings.map((warning) => warning.object?.name)).toEqual(names)
})
