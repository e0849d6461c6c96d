import { expect, test } from '@jest/globals'
import type { Job, Pod } from '../../src/model/kinds.js'
import { mayHaveStarted } from '../../src/rollback/job-progress.js'
import { liveObject } from '../support/objects.js'

const WAITING = { waiting: { reason: 'CreateContainerConfigError' } }
const RUNNING = { running: {} }
const ended = (reason: string): object => ({ terminated: { reason } })

function job(status: object, podSpec: object = {}): Job {
  const spec = { template: { spec: { containers: [{ name: 'app' }], ...podSpec } } }
  return liveObject('Job', { spec, status })
}

function pod(main: object, init?: object, restartPolicy?: string): Pod {
  return liveObject('Pod', {
    spec: { containers: [{ name: 'app' }], initContainers: [{ name: 'init', restartPolicy }] },
    status: {
      containerStatuses: [{ name: 'app', ...main }],
      initContainerStatuses: init ? [{ name: 'init', state: init }] : [],
    },
  })
}

test.each<[string, Pod[], boolean]>([
  ['no pod', [], false],
  ['an unscheduled pod', [liveObject('Pod')], false],
  ['a waiting container', [pod({ state: WAITING })], false],
  ['a container that could not start', [pod({ state: ended('StartError') })], false],
  ['only a running sidecar', [pod({ state: WAITING }, RUNNING, 'Always')], false],
  ['only a finished init container', [pod({ state: WAITING }, ended('Completed'))], false],
  ['a running init container', [pod({ state: WAITING }, RUNNING)], true],
  ['a running container', [pod({ state: RUNNING })], true],
  ['a container between two tries', [pod({ state: WAITING, lastState: ended('Error') })], true],
  ['one waiting and one running pod', [pod({ state: WAITING }), pod({ state: RUNNING })], true],
  ['a pod that has just succeeded', [pod({ state: ended('Completed') })], true],
])('whether a Job with %s may have started', (_, pods, expected) => {
  expect(mayHaveStarted(job({ active: pods.length }), pods)).toBe(expected)
})

test.each<[string, Job, boolean]>([
  ['no pod', job({}), false],
  ['an unready pod', job({ active: 1 }), false],
  ['a ready pod', job({ active: 1, ready: 1 }), true],
  ['a failed pod', job({ failed: 1 }), true],
  ['a completed pod', job({ succeeded: 1 }), true],
  ['an unready pod with an init container', job({ active: 1 }, { initContainers: [{}] }), true],
  ['an unready pod with a probe', job({ active: 1 }, { containers: [{ startupProbe: {} }] }), true],
])(
  'without permission to list pods, whether a Job with %s may have started',
  (_, live, expected) => {
    expect(mayHaveStarted(live, undefined)).toBe(expected)
  },
)
