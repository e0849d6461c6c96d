// Jobs and Pods that a proxy keeps running after their work has ended.
import { expect, test } from '@jest/globals'
import { assessPod } from '../../src/health/kinds/pod.js'
import { resultOf, simulate, timeline } from '../watch/simulation.js'
import {
  conditions,
  containerStatus,
  crashed,
  formatFindings,
  healthContextOf,
  liveObject,
  type ObjectTree,
  type PartialContainerStatus,
  pod,
  pullError,
  READINESS_PROBE,
  RUNNING_READY,
} from './fixtures.js'

const SUCCEEDED = crashed(1, { exitCode: 0 })

interface JobOptions {
  proxy?: string
  /** The containers in the Job's template. */
  declared?: string[]
  restartPolicy?: string
  spec?: object
  status?: object
}

function podWithProxy(
  app: PartialContainerStatus,
  { proxy = 'mesh', restartPolicy = 'Never' }: JobOptions,
  options: object,
) {
  return pod(app, {
    ...options,
    spec: { restartPolicy, containers: [{ name: proxy, ...READINESS_PROBE }, { name: 'app' }] },
    status: {
      containerStatuses: [containerStatus(proxy, RUNNING_READY), containerStatus('app', app)],
    },
  })
}

function jobWithProxy(apps: PartialContainerStatus[], options: JobOptions = {}): ObjectTree {
  const { declared = ['app'], spec, status } = options
  const template = { spec: { containers: declared.map((name) => ({ name })) } }
  const owner = liveObject('Job', {
    spec: { template, ...spec },
    status: { active: apps.length, ...status },
  })
  return [
    owner,
    ...apps.map((app, index) => podWithProxy(app, options, { name: `pod-${index}`, owner })),
  ]
}

const STUCK = 'ProgressDeadlineExceeded at 600'
const STILL_WORKING = 'Timeout at 900'

test.each<[string, ObjectTree, string]>([
  ['has succeeded', jobWithProxy([SUCCEEDED]), 'Ready at 10'],
  ['has failed', jobWithProxy([crashed(1)]), 'JobFailed at 30'],
  ['is running', jobWithProxy([RUNNING_READY]), STILL_WORKING],
  ['will be restarted', jobWithProxy([crashed(1)], { restartPolicy: 'OnFailure' }), STUCK],
  ['cannot start', jobWithProxy([pullError('503 Service Unavailable')]), STUCK],
  [
    'has succeeded beside a declared container',
    jobWithProxy([SUCCEEDED], { declared: ['app', 'mesh'] }),
    STILL_WORKING,
  ],
  [
    'has succeeded beside a declared, known proxy',
    jobWithProxy([SUCCEEDED], { proxy: 'istio-proxy', declared: ['app', 'istio-proxy'] }),
    'Ready at 10',
  ],
  [
    'has succeeded in every pod',
    jobWithProxy([SUCCEEDED, SUCCEEDED], { spec: { completions: 2 } }),
    'Ready at 10',
  ],
  ['has succeeded in one of two pods', jobWithProxy([SUCCEEDED, RUNNING_READY]), STILL_WORKING],
  [
    'needs a pod that will never start',
    jobWithProxy([SUCCEEDED], { spec: { completions: 2 } }),
    STUCK,
  ],
  [
    'has succeeded for the last time',
    jobWithProxy([SUCCEEDED], { spec: { completions: 2 }, status: { succeeded: 1 } }),
    'Ready at 10',
  ],
])('a Job with a proxy, whose work %s', async (_, tree, expected) => {
  expect(await resultOf({ stateAt: () => tree }, { timeout: 900_000 })).toBe(expected)
})

test('work that exits with 0 because its pod is evicted has not succeeded', async () => {
  const [owner, running] = jobWithProxy([SUCCEEDED])
  const evicted = {
    ...running,
    status: { ...(running.status as object), ...conditions('DisruptionTarget=True') },
  }
  expect(await resultOf({ stateAt: () => [owner, evicted] })).toBe(STUCK)
})

test('the warning names the proxy, and is not given if the proxy stops by itself', async () => {
  const lingering = jobWithProxy([SUCCEEDED])
  const complete = jobWithProxy([], { status: conditions('Complete=True') })

  const [stuck, stopped] = await simulate([
    { stateAt: () => lingering },
    { stateAt: timeline({ 0: lingering, 6: complete }) },
  ])

  expect(formatFindings(stuck.evaluation.findings)).toEqual([
    'transient: its work has succeeded, but it cannot complete because container mesh is still running',
  ])
  expect(stopped).toMatchObject({ summary: 'Ready at 6', evaluation: { findings: [] } })
})

test.each([
  ['is running', RUNNING_READY, undefined],
  ['has succeeded', SUCCEEDED, 'Ready'],
])(
  "an injected proxy's readiness does not decide for a bare Pod whose work %s",
  (_, app, fallback) => {
    const fieldsV1 = { 'f:spec': { 'f:containers': { 'k:{"name":"app"}': {} } } }
    const subject = podWithProxy(app, {}, { metadata: { managedFields: [{ fieldsV1 }] } })

    const health = assessPod(subject, healthContextOf([]))

    expect([health.state, health.fallback?.health.state]).toEqual(['Progressing', fallback])
  },
)
