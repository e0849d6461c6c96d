import { expect, test } from '@jest/globals'
import { diagnosePod } from '../../src/health/findings/pod.js'
import type { Pod } from '../../src/model/kinds.js'
import {
  healthContextOf,
  backingOff,
  conditions,
  crashed,
  event,
  IMAGE,
  SECRET_MISSING,
  IMAGE_NOT_FOUND,
  pod,
  restarted,
  type PartialContainerStatus,
  RUNNING_UNREADY,
  containerStatus,
  formatFindings,
  RUNNING_READY,
  waiting,
} from './fixtures.js'

const CREATING = waiting('ContainerCreating')
const BAD_COMMAND_ERROR =
  'unable to start container process: exec: "/nope": stat /nope: no such file or directory: unknown'
const configError = (error: string) => waiting('CreateContainerConfigError', error)

function diagnoseWithEvents(subject: Pod, ...events: [reason: string, message: string][]) {
  return diagnosePod(
    subject,
    healthContextOf(events.map(([reason, message]) => event(subject, reason, message))),
  )
}

test.each<[string, PartialContainerStatus]>([
  [
    'waiting: pod is waiting for its node to mount volumes, set up the network or pull an image',
    CREATING,
  ],
  ['waiting: readiness probe of container app has not passed', RUNNING_UNREADY],
  ['permanent: image not found', IMAGE_NOT_FOUND],
  ['recoverable: Secret keys is missing', SECRET_MISSING],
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
    'transient: container app cannot be configured for now',
    configError('failed to sync secret cache: timed out waiting for the condition'),
  ],
  [
    'transient: container app cannot be created for now',
    waiting('CreateContainerError', 'failed to reserve container name'),
  ],
  ['permanent: command cannot be run', waiting('RunContainerError', BAD_COMMAND_ERROR)],
  [
    'permanent: command cannot be run',
    backingOff(1, { reason: 'StartError', message: BAD_COMMAND_ERROR }),
  ],
  [
    'crash: container app cannot be started',
    crashed(1, { reason: 'StartError', message: 'error mounting' }),
  ],
  ['crash: container app crashes', crashed(1)],
  ['crash: container app crashes', backingOff(1)],
  ['crash: container app exits but should keep running', crashed(1, { exitCode: 0 })],
  ['crash: container app ran out of memory', backingOff(1, { reason: 'OOMKilled' })],
])('%s (%#)', (expected, appStatus) => {
  expect(formatFindings(diagnoseWithEvents(pod(appStatus)))).toEqual([expected])
})

test('a ready pod has no findings', () => {
  expect(diagnoseWithEvents(pod(RUNNING_READY))).toEqual([])
})

test.each<[string, PartialContainerStatus, number, boolean]>([
  ['terminated', crashed(3), 3, true],
  ['backing off', backingOff(3), 3, true],
  ['running again', restarted(3), 3, false],
])('crashes are counted while the container is %s', (_, appStatus, count, down) => {
  expect(diagnoseWithEvents(pod(appStatus))[0].crash).toMatchObject({ count, down })
})

test("a container's own termination message is neither classified nor quoted", () => {
  const [finding] = diagnoseWithEvents(pod(crashed(1, { message: BAD_COMMAND_ERROR })))
  expect(finding.severity).toBe('crash')
  expect(JSON.stringify({ ...finding, subject: undefined })).not.toContain('nope')
})

test.each([
  [`${IMAGE}: not found`, 'permanent'],
  ['401 Unauthorized', 'waiting'],
])('the pull error %s in an event, before the status shows it, is %s', (error, severity) => {
  const findings = diagnoseWithEvents(pod(CREATING), [
    'Failed',
    `Failed to pull image "${IMAGE}": ${error}`,
  ])
  expect(findings).toMatchObject([{ severity }])
})

test('an old pull error is ignored once the image has been pulled', () => {
  const error = `Failed to pull image "${IMAGE}": ${IMAGE}: not found`
  expect(diagnoseWithEvents(pod(backingOff(1)), ['Failed', error])).toMatchObject([
    { reason: 'CrashLoop' },
  ])
})

test('an event supplies the pull error that ImagePullBackOff omits', () => {
  const subject = pod(waiting('ImagePullBackOff', `Back-off pulling image "${IMAGE}"`))
  const error = `Failed to pull image "${IMAGE}": ${IMAGE}: not found`
  expect(diagnoseWithEvents(subject)).toMatchObject([{ severity: 'transient', lacksDetail: true }])
  expect(formatFindings(diagnoseWithEvents(subject, ['Failed', error]))).toEqual([
    'permanent: image not found',
  ])
})

test.each([
  [
    'liveness',
    { httpGet: {} },
    'HTTP probe failed with statuscode: 500',
    expect.stringContaining('500'),
  ],
  ['startup', { exec: {} }, 'what the command printed', "the startup probe's command fails"],
])(
  'a container that is killed by its %s probe is reported as such',
  (probe, handler, error, detail) => {
    const subject = pod(crashed(1, { exitCode: 137 }), {
      container: { [`${probe}Probe`]: handler },
    })
    const findings = diagnoseWithEvents(
      subject,
      ['Unhealthy', `${probe} probe failed: ${error}`],
      ['Killing', `Container app failed ${probe} probe, will be restarted`],
    )
    expect(findings).toMatchObject([
      {
        message: `container app is killed by its ${probe} probe`,
        detail,
        fields: [[`${probe}Probe`]],
      },
    ])
  },
)

test('a failing readiness probe is transient', () => {
  const findings = diagnoseWithEvents(pod(RUNNING_UNREADY), [
    'Unhealthy',
    'Readiness probe failed: refused',
  ])
  expect(formatFindings(findings)).toEqual([
    'transient: readiness probe of container app is failing',
  ])
})

const MOUNT_ERROR_PREFIX = 'MountVolume.SetUp failed for volume "tls" :'

test.each([
  [`${MOUNT_ERROR_PREFIX} secret "certs" not found`, 'recoverable: Secret certs is missing'],
  [
    `${MOUNT_ERROR_PREFIX} references non-existent secret key: ca`,
    'recoverable: Secret certs has no key ca',
  ],
  [
    `${MOUNT_ERROR_PREFIX} object "shop"/"certs" not registered`,
    'transient: pod cannot be set up on its node (FailedMount)',
  ],
])('a volume error is read from its event: %s', (error, expected) => {
  const spec = { volumes: [{ name: 'tls', secret: { secretName: 'certs' } }] }
  expect(
    formatFindings(diagnoseWithEvents(pod(CREATING, { spec }), ['FailedMount', error])),
  ).toEqual([expected])
})

test('a FailedMount event is ignored once the volumes are mounted', () => {
  const mounted = pod(CREATING, { status: conditions('PodReadyToStartContainers=True') })
  for (const subject of [mounted, pod(RUNNING_UNREADY)]) {
    const findings = diagnoseWithEvents(subject, [
      'FailedMount',
      `${MOUNT_ERROR_PREFIX} secret "certs" not found`,
    ])
    expect(findings).toMatchObject([{ severity: 'waiting' }])
  }
})

test('an unschedulable pod is transient, and points at the request that cannot be met', () => {
  const error = '0/2 nodes are available: 2 Insufficient cpu.'
  const status = conditions(`PodScheduled=False/Unschedulable: ${error} preemption: not helpful`)
  const [finding] = diagnoseWithEvents(pod({}, { spec: { nodeName: undefined }, status }))
  expect(finding).toMatchObject({ severity: 'transient', detail: error })
  expect(finding.fields?.[0]).toEqual(['containers', 0, 'resources', 'requests', 'cpu'])
})

test.each([
  ['Evicted', { phase: 'Failed', reason: 'Evicted' }],
  ['OutOfcpu', { phase: 'Failed', reason: 'OutOfcpu' }],
  ['PreemptionByScheduler', conditions('DisruptionTarget=True/PreemptionByScheduler')],
])('%s is not a crash', (reason, status) => {
  expect(formatFindings(diagnoseWithEvents(pod(crashed(5), { status })))).toEqual([
    `transient: pod was stopped by the cluster (${reason})`,
  ])
})

const COMPLETED = crashed(1, { exitCode: 0 })
const SIDECAR = { restartPolicy: 'Always' }

test.each<[string, object, PartialContainerStatus, PartialContainerStatus, string | undefined]>([
  [
    'an init container that fails',
    {},
    crashed(1),
    waiting('PodInitializing'),
    'crash: container init crashes',
  ],
  [
    'an init container that is still running',
    {},
    RUNNING_UNREADY,
    waiting('PodInitializing'),
    'waiting: container init is still running',
  ],
  [
    'an init container that succeeded after several crashes',
    {},
    { ...restarted(4), state: COMPLETED.state },
    RUNNING_READY,
    undefined,
  ],
  [
    'a sidecar that exits',
    SIDECAR,
    COMPLETED,
    RUNNING_READY,
    'crash: container init exits but should keep running',
  ],
  [
    'a sidecar that is stopped after the main container completes',
    SIDECAR,
    crashed(1, { exitCode: 143 }),
    COMPLETED,
    undefined,
  ],
])('%s', (_, container, init, main, expected) => {
  const subject = pod(main, {
    spec: { restartPolicy: 'OnFailure', initContainers: [{ name: 'init', ...container }] },
    status: { initContainerStatuses: [containerStatus('init', init)] },
  })
  expect(
    formatFindings(diagnoseWithEvents(subject).filter((finding) => finding.container))[0],
  ).toBe(expected)
})
