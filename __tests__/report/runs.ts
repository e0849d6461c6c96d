import type { ObjectRef } from '../../src/model/object.js'
import type { Action, Mode, State } from '../../src/model/outcome.js'
import type { Problem } from '../../src/model/problem.js'
import { EventStream } from '../../src/events/event-stream.js'
import { toLogEntries } from '../../src/report/log.js'
import { buildReport } from '../../src/report/report.js'
import { FakeClock } from '../support/fake-clock.js'

export const shortenPath = (file: string) => file.replace('/repo/', '')

const API_VERSIONS: Record<string, string> = {
  Deployment: 'apps/v1',
  StatefulSet: 'apps/v1',
  Job: 'batch/v1',
  Database: 'acme.test/v1',
}

export function ref(kind: string, name: string): ObjectRef {
  return { apiVersion: API_VERSIONS[kind] ?? 'v1', kind, namespace: 'shop', name }
}

export const web = ref('Deployment', 'web')
export const worker = ref('Deployment', 'worker')
export const settings = ref('ConfigMap', 'settings')

/** Builds a run for a test by emitting the same events as the engine. */
export class Run {
  readonly clock = new FakeClock()
  readonly stream = new EventStream(this.clock)
  readonly reporter = this.stream.reporter

  constructor(mode: Mode = 'deploy') {
    this.reporter.emit({ type: 'started', mode })
    const target = { server: 'https://cluster.test', context: 'production', namespace: 'shop' }
    this.reporter.emit({ type: 'connected', note: { message: 'connected' }, target })
  }

  setAction(object: ObjectRef, action: Action, plan?: { diff?: string; rolls?: boolean }) {
    const note = { object, message: action.toLowerCase() }
    if (plan) this.reporter.emit({ type: 'planned', note, action, ...plan })
    else if (action === 'Restored') this.reporter.emit({ type: 'restored', object })
    else if (action === 'Pruned') this.reporter.emit({ type: 'pruned', object })
    else this.reporter.emit({ type: 'applied', object, action })
    return this
  }

  setState(object: ObjectRef, state: State, message = '') {
    this.reporter.emit({ type: 'state', note: { object, message }, state })
    return this
  }

  fail(object: ObjectRef, problem: Partial<Problem> = {}, state: State = 'Failed') {
    this.reporter.error(
      { object, reason: 'CrashLoop', message: 'keeps crashing', ...problem },
      { state },
    )
    return this
  }

  rollBack(
    outcome: 'progress' | 'succeeded' | 'skipped',
    message = 'Rolling back.',
    restored = [web],
    seconds = 0,
  ) {
    this.reporter.emit({ type: `rollback-${outcome}`, note: { message }, restored, seconds })
    return this
  }

  get entries() {
    return this.stream.events.flatMap(toLogEntries)
  }

  get report() {
    return buildReport(this.stream.events, this.stream.elapsed)
  }
}

/** A run in which a migration Job completes, and then a Deployment crashes and is rolled back. */
export async function rolledBackRun() {
  const run = new Run()
  const migrate = ref('Job', 'migrate')
  for (const object of [settings, migrate, web, worker]) {
    const position = { file: `/repo/k8s/${object.name}.yaml`, line: 1 }
    run.reporter.emit({ type: 'resolved', object, position })
  }
  run
    .setAction(settings, 'Configured')
    .setState(settings, 'Ready', 'applied')
    .setAction(migrate, 'Created')
  await run.clock.advance(6000)
  run
    .setState(migrate, 'Ready', 'complete')
    .setAction(web, 'Configured')
    .setAction(worker, 'Unchanged')
  run.reporter.emit({ type: 'retry', note: { message: 'etcdserver: leader changed' } })
  run.reporter.warning({
    object: web,
    message: 'needed 1 retry',
    detail: 'etcdserver: leader changed',
  })
  await run.clock.advance(500)
  run.setState(worker, 'Ready', '2 of 2 ready')
  await run.clock.advance(31_000)
  run.fail(web, {
    message: 'container keeps crashing',
    detail: 'app exited with code 3, 3 times (3 of 3 new pods)',
    position: { file: '/repo/k8s/web.yaml', line: 21 },
    chain: ['Deployment/web', 'ReplicaSet/web-7f4d', 'Pod/web-7f4d-x2k9', 'container app'],
    next: 'read its log, and try `kubectl -n shop describe pod web-7f4d-x2k9`.',
    evidence: {
      exitCode: 3,
      events: [
        {
          object: 'Pod/web-7f4d-x2k9',
          reason: 'BackOff',
          message: 'Back-off restarting failed container app',
          count: 4,
        },
      ],
      logs: [
        {
          pod: 'web-7f4d-x2k9',
          container: 'app',
          previous: true,
          text: 'starting\nfatal: no-42-database\n',
        },
      ],
    },
  })
  run.rollBack('progress').setAction(settings, 'Restored').setAction(web, 'Restored')
  await run.clock.advance(4000)
  return run.rollBack(
    'succeeded',
    'The previous version is serving, 3 of 3 ready.',
    [web, settings],
    4,
  )
}

/** A rollout that timed out after its old pods had been stopped. */
export function outageRun() {
  const problem = { reason: 'ProgressDeadlineExceeded', message: 'no progress for 10m' } as const
  const run = new Run().setAction(web, 'Configured').fail(web, problem, 'TimedOut')
  const pods = { desired: 3, total: 3, updated: 3, available: 0 }
  const workloads = [{ ...web, images: ['web:2'], pods, isDown: true }]
  const next = 'to roll back, use `mode: rollback`.'
  run.reporter.emit({ type: 'live', state: { workloads, next } })
  return run
}

/** A plan with two changed objects, one new object and one unchanged object. */
export function planRun() {
  return new Run('plan')
    .setAction(settings, 'Configured', {
      diff: '@@ -1,2 +1,2 @@\n data:\n-  colour: blue\n+  colour: green\n',
    })
    .setAction(web, 'Configured', {
      diff: '@@ -9 +9 @@\n-  image: web:1\n+  image: web:2\n',
      rolls: true,
    })
    .setAction(ref('Service', 'web'), 'Created', { diff: '+kind: Service\n' })
    .setAction(worker, 'Unchanged', {})
}
