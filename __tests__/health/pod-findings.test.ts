import { expect, test } from '@jest/globals'
import { podFindings } from '../../src/health/findings/pod.js'
import type { Pod } from '../../src/model/kinds.js'
import {
  around,
  backingOff,
  conditions,
  crashed,
  event,
  IMAGE,
  NO_SECRET,
  NOT_FOUND,
  pod,
  restarted,
  type Run,
  STARTING,
  statusNamed,
  told,
  UP,
  waiting,
} from './cluster.js'

const CREATING = waiting('ContainerCreating')
const NO_COMMAND =
  'unable to start container process: exec: "/nope": stat /nope: no such file or directory: unknown'
const configError = (words: string) => waiting('CreateContainerConfigError', words)

function findingsOf(subject: Pod, ...events: [reason: string, message: string][]) {
  return podFindings(subject, around(events.map((each) => event(subject, ...each))))
}

test.each<[string, Run]>([
  ['waiting: pod is being set up on its node: volumes, network or an image pull', CREATING],
  ['waiting: readiness probe of container app has not passed', STARTING],
  ['permanent: image not found', NOT_FOUND],
  ['recoverable: Secret keys is missing', NO_SECRET],
  ['recoverable: ConfigMap settings is missing', configError('configmap "settings" not found')],
  [
    'recoverable: Secret keys has no key URL',
    configError("couldn't find key URL in Secret shop/keys"),
  ],
  [
    'recoverable: container app cannot be configured',
    configError('container has runAsNonRoot and image will run as root'),
  ],
  [
    'transient: container app cannot be configured',
    configError('failed to sync secret cache: timed out waiting for the condition'),
  ],
  [
    'transient: container app cannot be created',
    waiting('CreateContainerError', 'failed to reserve container name'),
  ],
  ['permanent: command cannot be run', waiting('RunContainerError', NO_COMMAND)],
  [
    'permanent: command cannot be run',
    backingOff(1, { reason: 'StartError', message: NO_COMMAND }),
  ],
  [
    'crash: container app cannot be started',
    crashed(1, { reason: 'StartError', message: 'error mounting' }),
  ],
  ['crash: container app crashes', crashed(1)],
  ['crash: container app crashes', backingOff(1)],
  ['crash: container app exits instead of staying up', crashed(1, { exitCode: 0 })],
  ['crash: container app ran out of memory', backingOff(1, { reason: 'OOMKilled' })],
])('%s (%#)', (expected, run) => {
  expect(told(findingsOf(pod(run)))).toEqual([expected])
})

test('a ready pod has nothing to tell', () => {
  expect(findingsOf(pod(UP))).toEqual([])
})

test.each<[string, Run, number, boolean]>([
  ['terminated', crashed(3), 3, true],
  ['backing off', backingOff(3), 3, true],
  ['running again', restarted(3), 3, false],
])('crashes are counted while it is %s', (_, run, count, down) => {
  expect(findingsOf(pod(run))[0].crash).toMatchObject({ count, down })
})

test("a container's last words are neither believed nor repeated", () => {
  const [finding] = findingsOf(pod(crashed(1, { message: NO_COMMAND })))
  expect(finding.severity).toBe('crash')
  expect(JSON.stringify({ ...finding, subject: undefined })).not.toContain('nope')
})

test.each([
  [`${IMAGE}: not found`, 'permanent'],
  ['401 Unauthorized', 'waiting'],
])('the event %s, ahead of the status, is %s', (answer, severity) => {
  const findings = findingsOf(pod(CREATING), [
    'Failed',
    `Failed to pull image "${IMAGE}": ${answer}`,
  ])
  expect(findings).toMatchObject([{ severity }])
})

test('an image that has been found since is no longer missing', () => {
  const words = `Failed to pull image "${IMAGE}": ${IMAGE}: not found`
  expect(findingsOf(pod(backingOff(1)), ['Failed', words])).toMatchObject([{ reason: 'CrashLoop' }])
})

test('an event gives back the words that ImagePullBackOff replaced', () => {
  const subject = pod(waiting('ImagePullBackOff', `Back-off pulling image "${IMAGE}"`))
  const words = `Failed to pull image "${IMAGE}": ${IMAGE}: not found`
  expect(findingsOf(subject)).toMatchObject([{ severity: 'transient', lacksDetail: true }])
  expect(told(findingsOf(subject, ['Failed', words]))).toEqual(['permanent: image not found'])
})

test.each([
  [
    'liveness',
    { httpGet: {} },
    'HTTP probe failed with statuscode: 500',
    expect.stringContaining('500'),
  ],
  ['startup', { exec: {} }, 'what the command printed', 'the command of its startup probe fails'],
])('a kill by the %s probe says so', (probe, how, words, detail) => {
  const subject = pod(crashed(1, { exitCode: 137 }), { container: { [`${probe}Probe`]: how } })
  const findings = findingsOf(
    subject,
    ['Unhealthy', `${probe} probe failed: ${words}`],
    ['Killing', `Container app failed ${probe} probe, will be restarted`],
  )
  expect(findings).toMatchObject([
    {
      message: `container app is killed by its ${probe} probe`,
      detail,
      fields: [[`${probe}Probe`]],
    },
  ])
})

test('a failing readiness probe is passing trouble', () => {
  const findings = findingsOf(pod(STARTING), ['Unhealthy', 'Readiness probe failed: refused'])
  expect(told(findings)).toEqual(['transient: readiness probe of container app is failing'])
})

const MOUNT = 'MountVolume.SetUp failed for volume "tls" :'

test.each([
  [`${MOUNT} secret "certs" not found`, 'recoverable: Secret certs is missing'],
  [`${MOUNT} references non-existent secret key: ca`, 'recoverable: Secret certs has no key ca'],
  [
    `${MOUNT} object "shop"/"certs" not registered`,
    'transient: pod cannot be set up on its node (FailedMount)',
  ],
])('a volume tells only in an event: %s', (words, expected) => {
  const spec = { volumes: [{ name: 'tls', secret: { secretName: 'certs' } }] }
  expect(told(findingsOf(pod(CREATING, { spec }), ['FailedMount', words]))).toEqual([expected])
})

test('a FailedMount is forgotten once the pod has got past its volumes', () => {
  const mounted = pod(CREATING, { status: conditions('PodReadyToStartContainers=True') })
  for (const subject of [mounted, pod(STARTING)]) {
    const findings = findingsOf(subject, ['FailedMount', `${MOUNT} secret "certs" not found`])
    expect(findings).toMatchObject([{ severity: 'waiting' }])
  }
})

test('an unschedulable pod is passing trouble, blamed on what it lacks', () => {
  const words = '0/2 nodes are available: 2 Insufficient cpu.'
  const status = conditions(`PodScheduled=False/Unschedulable: ${words} preemption: not helpful`)
  const [finding] = findingsOf(pod({}, { spec: { nodeName: undefined }, status }))
  expect(finding).toMatchObject({ severity: 'transient', detail: words })
  expect(finding.fields?.[0]).toEqual(['containers', 0, 'resources', 'requests', 'cpu'])
})

test.each([
  ['Evicted', { phase: 'Failed', reason: 'Evicted' }],
  ['OutOfcpu', { phase: 'Failed', reason: 'OutOfcpu' }],
  ['PreemptionByScheduler', conditions('DisruptionTarget=True/PreemptionByScheduler')],
])('%s is no crash', (reason, status) => {
  expect(told(findingsOf(pod(crashed(5), { status })))).toEqual([
    `transient: pod was stopped by the cluster (${reason})`,
  ])
})

const DONE = crashed(1, { exitCode: 0 })
const SIDECAR = { restartPolicy: 'Always' }

test.each<[string, object, Run, Run, string | undefined]>([
  [
    'an init container that fails',
    {},
    crashed(1),
    waiting('PodInitializing'),
    'crash: container init crashes',
  ],
  [
    'one that is at work',
    {},
    STARTING,
    waiting('PodInitializing'),
    'waiting: container init is still running',
  ],
  ['one that succeeded at last', {}, { ...restarted(4), state: DONE.state }, UP, undefined],
  ['a sidecar that exits', SIDECAR, DONE, UP, 'crash: container init exits instead of staying up'],
  ['one that is stopped after the work', SIDECAR, crashed(1, { exitCode: 143 }), DONE, undefined],
])('%s', (_, container, init, main, expected) => {
  const subject = pod(main, {
    spec: { restartPolicy: 'OnFailure', initContainers: [{ name: 'init', ...container }] },
    status: { initContainerStatuses: [statusNamed('init', init)] },
  })
  expect(told(findingsOf(subject).filter((each) => each.container))[0]).toBe(expected)
})
