// Builds objects as the controllers and the kubelet write them, with only the fields that a health
// assessment reads.

import { EMPTY_CONTEXT, type Finding, type HealthContext } from '../../src/health/core/health.js'
import type { ContainerStatus, KubeEvent, Pod } from '../../src/model/kinds.js'
import type { LiveObject } from '../../src/model/object.js'

export const IMAGE = 'lab.test/app:1'
export const READINESS_PROBE = { readinessProbe: { httpGet: { port: 80 } } }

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

/** Returns the cluster timestamp that is `seconds` after the start of the deploy. */
export function timestampAt(seconds: number): string {
  return new Date(Date.UTC(2030, 0, 1, 0, 0, seconds)).toISOString().replace('.000', '')
}

export interface ObjectOptions {
  name?: string
  owner?: LiveObject
  metadata?: object
  spec?: object
  status?: object
}

/** Builds an object in the namespace `shop`, at generation 1. */
export function liveObject(
  kind: string,
  { name = 'web', owner, metadata, ...rest }: ObjectOptions = {},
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
      creationTimestamp: timestampAt(0),
      ownerReferences,
      ...metadata,
    },
    ...rest,
  }
}

/** Builds `status.conditions` from strings like `Ready=False/Reason: message`. */
export function conditions(...items: string[]) {
  return {
    conditions: items.map((item) => {
      const [, type, status, reason, message] = /^(\w+)=(\w+)(?:\/(\w+))?(?:: (.*))?$/.exec(item)!
      return { type, status, reason, message }
    }),
  }
}

// Containers

/** The fields of a container's status that differ from the defaults. */
export type PartialContainerStatus = Partial<ContainerStatus>

export const RUNNING_UNREADY: PartialContainerStatus = {
  state: { running: {} },
  containerID: 'run-0',
}
export const RUNNING_READY: PartialContainerStatus = {
  ...RUNNING_UNREADY,
  ready: true,
  started: true,
}

export function waiting(reason: string, message?: string): PartialContainerStatus {
  return { state: { waiting: { reason, message } } }
}

/** A container that has crashed `times` times, and is still terminated. */
export function crashed(times: number, termination: object = {}): PartialContainerStatus {
  const containerID = `run-${times - 1}`
  const terminated = { exitCode: 1, reason: 'Error', containerID, ...termination }
  return { restartCount: times - 1, containerID, state: { terminated } }
}

/** A container that has crashed `times` times, and is in CrashLoopBackOff. */
export function backingOff(times: number, termination?: object): PartialContainerStatus {
  const last = crashed(times, termination)
  return { ...last, lastState: last.state, ...waiting('CrashLoopBackOff') }
}

/** A container that is running again after `times` crashes. */
export function restarted(
  times: number,
  appStatus = RUNNING_UNREADY,
  termination?: object,
): PartialContainerStatus {
  return {
    ...appStatus,
    restartCount: times,
    containerID: `run-${times}`,
    lastState: crashed(times, termination).state,
  }
}

/** A container whose image pull failed with `error`, wrapped the way containerd wraps it. */
export function pullError(error: string, image = IMAGE): PartialContainerStatus {
  const prefix = `failed to pull and unpack image "${image}": failed to resolve reference "${image}"`
  return waiting('ErrImagePull', `${prefix}: ${error}`)
}

export const IMAGE_NOT_FOUND = pullError(`${IMAGE}: not found`)
export const PULL_DENIED = pullError(
  'pull access denied, repository does not exist or may require authorization',
)
export const SECRET_MISSING = waiting('CreateContainerConfigError', 'secret "keys" not found')

// Pods

export interface PodOptions extends ObjectOptions {
  /** Extra fields for the pod's only container. The default is a readiness probe. */
  container?: object
}

export function podSpec(container: object = READINESS_PROBE) {
  return { containers: [{ name: 'app', image: IMAGE, ...container }] }
}

export function containerStatus(name: string, overrides: PartialContainerStatus): ContainerStatus {
  return { name, image: IMAGE, imageID: '', ready: false, restartCount: 0, ...overrides }
}

export function pod(
  appStatus: PartialContainerStatus,
  { container, spec, status, ...options }: PodOptions = {},
): Pod {
  return liveObject('Pod', {
    ...options,
    spec: { nodeName: 'node', ...podSpec(container), ...spec },
    status: {
      phase: appStatus.containerID ? 'Running' : 'Pending',
      ...conditions(appStatus.ready ? 'Ready=True' : 'Ready=False'),
      containerStatuses: [containerStatus('app', appStatus)],
      ...status,
    },
  })
}

/** Builds a Warning event about `subject`, or about its container `app` if it is a pod. */
export function event(
  subject: LiveObject,
  reason: string,
  message: string,
  overrides: object = {},
): KubeEvent {
  const { kind, metadata } = subject
  const involvedObject = { kind, ...metadata, fieldPath: 'spec.containers{app}' }
  return {
    ...liveObject('Event'),
    type: 'Warning',
    reason,
    message,
    involvedObject,
    lastTimestamp: timestampAt(1),
    ...overrides,
  }
}

// Workloads

/** The object under test, followed by its descendants and their events. */
export type ObjectTree = [LiveObject, ...LiveObject[]]

export interface WorkloadOptions extends PodOptions {
  /** The default is the number of pods. */
  replicas?: number
}

/** Builds a Deployment, its ReplicaSet, and one pod for each container status. */
export function deployment(
  appStatuses: PartialContainerStatus[],
  options: WorkloadOptions = {},
): ObjectTree {
  const { name = 'web', replicas = appStatuses.length, container } = options
  const ready = appStatuses.filter((appStatus) => appStatus.ready).length
  const counts = { replicas: appStatuses.length, readyReplicas: ready, availableReplicas: ready }
  const spec = { replicas, template: { spec: podSpec(container) } }
  const root = liveObject('Deployment', {
    name,
    owner: options.owner,
    metadata: options.metadata,
    spec: { ...spec, ...options.spec },
    status: {
      observedGeneration: 1,
      ...counts,
      updatedReplicas: appStatuses.length,
      ...options.status,
    },
  })
  const set = liveObject('ReplicaSet', {
    name,
    owner: root,
    spec,
    status: { observedGeneration: 1, ...counts },
  })
  return [
    root,
    set,
    ...appStatuses.map((appStatus, index) =>
      pod(appStatus, { name: `${name}-${index}`, owner: set, container }),
    ),
  ]
}

/** Builds a StatefulSet, and one pod of the revision `new` for each container status. */
export function statefulSet(
  appStatuses: PartialContainerStatus[],
  options: WorkloadOptions = {},
): ObjectTree {
  const { name = 'db', replicas = appStatuses.length, container } = options
  const set = liveObject('StatefulSet', {
    name,
    owner: options.owner,
    spec: { replicas, template: { spec: podSpec(container) }, ...options.spec },
    status: {
      observedGeneration: 1,
      replicas: appStatuses.length,
      updatedReplicas: appStatuses.length,
      availableReplicas: appStatuses.filter((appStatus) => appStatus.ready).length,
      updateRevision: 'new',
      ...options.status,
    },
  })
  const metadata = { labels: { 'controller-revision-hash': 'new' } }
  return [
    set,
    ...appStatuses.map((appStatus, index) =>
      pod(appStatus, { name: `${name}-${index}`, owner: set, metadata, container }),
    ),
  ]
}

/** Builds a Job, and one pod for each container status, from the oldest to the newest. */
export function job(
  appStatuses: PartialContainerStatus[],
  { status, ...options }: ObjectOptions = {},
): ObjectTree {
  const active = appStatuses.filter(({ state }) => !state?.terminated).length
  const owner = liveObject('Job', { name: 'migrate', ...options, status: { active, ...status } })
  const pods = appStatuses.map((appStatus, index) =>
    pod(appStatus, {
      name: `migrate-${index}`,
      owner,
      container: {},
      metadata: { creationTimestamp: timestampAt(index) },
      spec: { restartPolicy: 'Never' },
      status: appStatus.state?.terminated && { phase: 'Failed' },
    }),
  )
  return [owner, ...pods]
}

/** Builds a context that finds children and events among `objects`. */
export function healthContextOf(
  objects: readonly LiveObject[],
  overrides?: Partial<HealthContext>,
): HealthContext {
  return {
    ...EMPTY_CONTEXT,
    childrenOf: (owner) =>
      objects.filter(({ metadata }) => metadata.ownerReferences?.[0].uid === owner.metadata.uid),
    eventsOf: (subject) =>
      (objects as KubeEvent[]).filter(
        (object) => object.kind === 'Event' && object.involvedObject.uid === subject.metadata.uid,
      ),
    ...overrides,
  }
}

/** Formats each finding like `permanent: image not found`. */
export function formatFindings(findings: readonly Finding[] = []): string[] {
  return findings.map(({ severity, message }) => `${severity}: ${message}`)
}
