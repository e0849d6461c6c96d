// Objects as the controllers and the kubelet leave them, cut down to what is judged.

import { EMPTY_CONTEXT, type Finding, type HealthContext } from '../../src/health/core/health.js'
import type { ContainerStatus, KubeEvent, Pod } from '../../src/model/kinds.js'
import type { LiveObject } from '../../src/model/object.js'

export const IMAGE = 'lab.test/app:1'
export const PROBE = { readinessProbe: { httpGet: { port: 80 } } }

const API_VERSIONS: Record<string, string> = {
  Deployment: 'apps/v1',
  ReplicaSet: 'apps/v1',
  StatefulSet: 'apps/v1',
  DaemonSet: 'apps/v1',
  Job: 'batch/v1',
  HorizontalPodAutoscaler: 'autoscaling/v2',
  APIService: 'apiregistration.k8s.io/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  Database: 'example.test/v1',
  Machine: 'example.test/v1',
}

/** The cluster's timestamp, in whole seconds from the moment of the deploy. */
export function at(seconds: number): string {
  return new Date(Date.UTC(2030, 0, 1, 0, 0, seconds)).toISOString().replace('.000', '')
}

export interface Parts {
  name?: string
  owner?: LiveObject
  metadata?: object
  spec?: object
  status?: object
}

export function live(
  kind: string,
  { name = 'web', owner, metadata, ...rest }: Parts = {},
): LiveObject {
  const ownerReferences = owner && [
    { ...owner.metadata, apiVersion: owner.apiVersion, kind: owner.kind },
  ]
  return {
    apiVersion: API_VERSIONS[kind] ?? 'v1',
    kind,
    metadata: {
      name,
      namespace: 'shop',
      uid: `${kind}/${name}`,
      resourceVersion: '1',
      generation: 1,
      creationTimestamp: at(0),
      ownerReferences,
      ...metadata,
    },
    ...rest,
  }
}

export function conditions(...items: string[]) {
  return {
    conditions: items.map((item) => {
      const [, type, status, reason, message] = /^(\w+)=(\w+)(?:\/(\w+))?(?:: (.*))?$/.exec(item)!
      return { type, status, reason, message }
    }),
  }
}

// Containers

export type Run = Partial<ContainerStatus>

export const STARTING: Run = { state: { running: {} }, containerID: 'run-0' }
export const UP: Run = { ...STARTING, ready: true, started: true }

export function waiting(reason: string, message?: string): Run {
  return { state: { waiting: { reason, message } } }
}

/** Down after its latest of `times` runs. */
export function crashed(times: number, end: object = {}): Run {
  const containerID = `run-${times - 1}`
  const terminated = { exitCode: 1, reason: 'Error', containerID, ...end }
  return { restartCount: times - 1, containerID, state: { terminated } }
}

export function backingOff(times: number, end?: object): Run {
  const last = crashed(times, end)
  return { ...last, lastState: last.state, ...waiting('CrashLoopBackOff') }
}

/** Running again after `times` crashes. */
export function restarted(times: number, run = STARTING, end?: object): Run {
  return {
    ...run,
    restartCount: times,
    containerID: `run-${times}`,
    lastState: crashed(times, end).state,
  }
}

export function pullError(answer: string, image = IMAGE): Run {
  const words = `failed to pull and unpack image "${image}": failed to resolve reference "${image}"`
  return waiting('ErrImagePull', `${words}: ${answer}`)
}

export const NOT_FOUND = pullError(`${IMAGE}: not found`)
export const DENIED = pullError(
  'pull access denied, repository does not exist or may require authorization',
)
export const NO_SECRET = waiting('CreateContainerConfigError', 'secret "keys" not found')

// Pods

export interface PodParts extends Parts {
  /** More for its one container. A readiness probe by default. */
  container?: object
}

export function podSpec(container: object = PROBE) {
  return { containers: [{ name: 'app', image: IMAGE, ...container }] }
}

export function statusNamed(name: string, run: Run): ContainerStatus {
  return { name, image: IMAGE, imageID: '', ready: false, restartCount: 0, ...run }
}

export function pod(run: Run, { container, spec, status, ...parts }: PodParts = {}): Pod {
  return live('Pod', {
    ...parts,
    spec: { nodeName: 'node', ...podSpec(container), ...spec },
    status: {
      phase: run.containerID ? 'Running' : 'Pending',
      ...conditions(run.ready ? 'Ready=True' : 'Ready=False'),
      containerStatuses: [statusNamed('app', run)],
      ...status,
    },
  })
}

export function event(
  subject: LiveObject,
  reason: string,
  message: string,
  more: object = {},
): KubeEvent {
  const { kind, metadata } = subject
  const involvedObject = { kind, ...metadata, fieldPath: 'spec.containers{app}' }
  return {
    ...live('Event'),
    type: 'Warning',
    reason,
    message,
    involvedObject,
    lastTimestamp: at(1),
    ...more,
  }
}

// Workloads

/** An object, and then all that lies around it. */
export type World = [LiveObject, ...LiveObject[]]

export interface WorkloadParts extends PodParts {
  /** As many as there are pods, by default. */
  replicas?: number
}

/** A Deployment, its ReplicaSet, and a pod for each run. */
export function deployment(runs: Run[], parts: WorkloadParts = {}): World {
  const { name = 'web', replicas = runs.length, container } = parts
  const ready = runs.filter((run) => run.ready).length
  const counts = { replicas: runs.length, readyReplicas: ready, availableReplicas: ready }
  const spec = { replicas, template: { spec: podSpec(container) } }
  const top = live('Deployment', {
    name,
    owner: parts.owner,
    metadata: parts.metadata,
    spec: { ...spec, ...parts.spec },
    status: { observedGeneration: 1, ...counts, updatedReplicas: runs.length, ...parts.status },
  })
  const set = live('ReplicaSet', {
    name,
    owner: top,
    spec,
    status: { observedGeneration: 1, ...counts },
  })
  return [
    top,
    set,
    ...runs.map((run, index) => pod(run, { name: `${name}-${index}`, owner: set, container })),
  ]
}

export function statefulSet(runs: Run[], parts: WorkloadParts = {}): World {
  const { name = 'db', replicas = runs.length, container } = parts
  const set = live('StatefulSet', {
    name,
    owner: parts.owner,
    spec: { replicas, template: { spec: podSpec(container) }, ...parts.spec },
    status: {
      observedGeneration: 1,
      replicas: runs.length,
      updatedReplicas: runs.length,
      availableReplicas: runs.filter((run) => run.ready).length,
      updateRevision: 'new',
      ...parts.status,
    },
  })
  const metadata = { labels: { 'controller-revision-hash': 'new' } }
  return [
    set,
    ...runs.map((run, index) =>
      pod(run, { name: `${name}-${index}`, owner: set, metadata, container }),
    ),
  ]
}

export function job(runs: Run[], { status, ...parts }: Parts = {}): World {
  const active = runs.filter(({ state }) => !state?.terminated).length
  const owner = live('Job', { name: 'migrate', ...parts, status: { active, ...status } })
  const pods = runs.map((run, index) =>
    pod(run, {
      name: `migrate-${index}`,
      owner,
      container: {},
      metadata: { creationTimestamp: at(index) },
      spec: { restartPolicy: 'Never' },
      status: run.state?.terminated && { phase: 'Failed' },
    }),
  )
  return [owner, ...pods]
}

export function around(
  objects: readonly LiveObject[],
  more?: Partial<HealthContext>,
): HealthContext {
  return {
    ...EMPTY_CONTEXT,
    childrenOf: (owner) =>
      objects.filter(({ metadata }) => metadata.ownerReferences?.[0].uid === owner.metadata.uid),
    eventsOf: (subject) =>
      (objects as KubeEvent[]).filter(
        (each) => each.kind === 'Event' && each.involvedObject.uid === subject.metadata.uid,
      ),
    ...more,
  }
}

/** `permanent: image not found`. */
export function told(findings: readonly Finding[] = []): string[] {
  return findings.map(({ severity, message }) => `${severity}: ${message}`)
}
