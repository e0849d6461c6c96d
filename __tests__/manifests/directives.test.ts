import { expect, test } from '@jest/globals'
import { manifestOf } from '../../src/manifests/directives.js'
import { objectHeader, workspace } from './workspace.js'

const DEFAULTS = { wait: true, maxCrashes: 3, rollback: true, restartOnConfig: false }

/** A Job with these annotations. The first annotation is on line 6. */
const job = (...annotations: string[]) =>
  `apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: a\n  annotations:\n    ${annotations.join('\n    ')}\n`

test.each([
  ['wait: "False"', { wait: false }],
  ['progress-deadline: 1h30m', { progressDeadline: 5_400_000 }],
  ['required: 80%', { required: { percent: 80 } }],
  ['required: "3"', { required: { replicas: 3 } }],
  ['max-crashes: "5"', { maxCrashes: 5 }],
  ['rollback: "false"', { rollback: false }],
  ['ready-when: status.ok', { readyWhen: 'status.ok' }],
  ['failed-when: status.bad', { failedWhen: 'status.bad' }],
  ['stage: "-1"', { stage: -1 }],
  ['recreate: On-Immutable', { recreate: 'on-immutable' }],
  ['restart-on-config: "true"', { restartOnConfig: true }],
  ['prune: "false"', { prune: false }],
])('reads %s, from a file and from a stored object', async (annotation, directives) => {
  const [manifest] = await workspace(job(`kube-rollout/${annotation}`)).load()
  expect(manifest.directives).toEqual({ ...DEFAULTS, ...directives })
  expect(manifestOf(manifest.object).directives).toEqual(manifest.directives)
})

test.each([
  ['wait: false', 'quote this'],
  ['wait: never', '"true" or "false"'],
  ['wait:', '"true" or "false"'],
  ['progress-deadline: "600"', '600s'],
  ['progress-deadline: 0s', 'above zero'],
  ['required: "0"', '"1" or more'],
  ['required: 101%', 'up to 100%'],
  ['max-crashes: "1.5"', '"1" or more'],
  ['ready-when: status.ok ==', 'CEL'],
  ['stage: first', 'whole number'],
  ['recreate: "true"', 'always or on-immutable'],
  ['rolback: "false"', 'did you mean kube-rollout/rollback?'],
  ['readyWhen: status.ok', 'did you mean kube-rollout/ready-when?'],
])('rejects %s', async (annotation, next) => {
  expect(await workspace(job(`kube-rollout/${annotation}`)).problems()).toMatchObject([
    { reason: 'InvalidManifest', at: 'app.yaml:6', next: expect.stringContaining(next) },
  ])
})

test('warns about an unknown annotation, and about an annotation on the pod template', async () => {
  const template = 'spec: {template: {metadata: {annotations: {kube-rollout/wait: "false"}}}}'
  const project = workspace(job('kube-rollout/timeout: 5m') + template)
  await project.load()
  expect(project.warnings).toMatchObject([
    { message: 'kube-rollout/wait has no effect on a pod template', position: { line: 7 } },
    { next: expect.stringContaining('progress-deadline'), position: { line: 6 } },
  ])
})

test.each<[string[], object]>([
  [
    ['helm.sh/hook: pre-upgrade, Post-Install', 'helm.sh/hook-weight: "-5"'],
    {
      events: ['post-install', 'pre-upgrade'],
      weight: -5,
      deletePolicies: ['before-hook-creation'],
    },
  ],
  [
    ['helm.sh/hook: post-upgrade,test', 'helm.sh/hook-weight: "1.5"'],
    { events: ['post-upgrade'], weight: 0 },
  ],
  [
    ['helm.sh/hook: pre-delete', 'helm.sh/hook-delete-policy: hook-failed, Hook-Succeeded'],
    { events: ['pre-delete'], deletePolicies: ['hook-failed', 'hook-succeeded'] },
  ],
  [['helm.sh/hook: crd-install'], { events: ['pre-install', 'pre-upgrade'] }],
])('reads the hook %j', async (annotations, hook) => {
  const project = workspace(`${job(...annotations)}---\n${objectHeader('member')}`)
  const [manifest] = await project.load()
  expect(manifest.directives).toMatchObject({ hook, recreate: 'always' })
  expect(manifestOf(manifest.object).directives).toEqual(manifest.directives)
})

test('an empty hook annotation makes no hook', async () => {
  const [manifest] = await workspace(job('helm.sh/hook: ""')).load()
  expect(manifest.directives).toEqual(DEFAULTS)
})

test.each(['test', 'test-success'])('skips a %s hook', async (hook) => {
  const project = workspace(`${job(`helm.sh/hook: ${hook}`)}---\n${objectHeader('kept')}`)
  expect(await project.names('app.yaml')).toEqual(['kept'])
  expect(project.notices).toMatchObject([{ detail: 'Job a' }])
})

test('skips a hook with an unknown event, and suggests the nearest', async () => {
  const project = workspace(
    `${job('helm.sh/hook: pre-install,pre-upgrde')}---\n${objectHeader('kept')}`,
  )
  expect(await project.names('app.yaml')).toEqual(['kept'])
  expect(project.warnings).toMatchObject([
    { next: 'did you mean pre-upgrade?', position: { line: 6 } },
  ])
})

test('an object may be a member and a hook for each event, but not two hooks for the same', async () => {
  const versions = [job('a: b'), job('helm.sh/hook: pre-install'), job('helm.sh/hook: pre-upgrade')]
  expect(await workspace(versions.join('---\n')).names('app.yaml')).toEqual(['a', 'a', 'a'])
  const conflicting = [...versions, job('helm.sh/hook: pre-install', 'a: b')].join('---\n')
  await expect(workspace(conflicting).load()).rejects.toThrow('defined twice')
})

test('manifests with only delete or rollback hooks have nothing to deploy', async () => {
  await expect(workspace(job('helm.sh/hook: pre-delete')).load()).rejects.toThrow('no objects')
})
