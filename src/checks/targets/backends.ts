// Finds the pods that a check's requests can go to, and opens tunnels to them.
import type { Duplex } from 'node:stream'
import type { Api } from '../../cluster/api.js'
import { openPortForward, PortClosedError } from '../../cluster/port-forward.js'
import { PODS, SERVICES } from '../../cluster/resource.js'
import {
  containersOf,
  isConditionTrue,
  isPodFinished,
  wasDisrupted,
} from '../../health/core/status.js'
import type { Pod } from '../../model/kinds.js'
import { formatLabels, selectorOf } from '../../model/labels.js'
import { InvalidValue } from '../../settings/formats.js'
import { UnreachableError } from '../core/sample.js'
import { canAnswer, newPodsOf, type StepRollouts } from './new-pods.js'
import { type CheckTarget, findTargetPort, type ServiceAddress, type TargetPort } from './target.js'

export interface Backend {
  pod: Pod
  /** Undefined if the Service's `targetPort` is a name that none of the pod's containers has. */
  port?: number
}

/** Returns at least one backend, or throws. */
export async function findBackends(
  api: Api,
  target: Exclude<CheckTarget, { type: 'runner' }>,
  rollouts: StepRollouts = { statuses: [], candidates: {} },
): Promise<Backend[]> {
  const { pods, targetPort } =
    target.type === 'new-pods'
      ? { ...target, pods: newPodsOf(rollouts, target.workloads).filter(canAnswer) }
      : await readServicePods(api, target)
  if (pods.length === 0) {
    const pod = target.type === 'new-pods' ? 'new pod' : 'pod'
    throw new UnreachableError(`no ${pod} of Service ${target.namespace}/${target.name} is ready`)
  }
  const backends = pods.map((pod) => ({ pod, port: portNumberOf(pod, targetPort) }))
  // Like the Service, skip a pod that lacks the named port, unless that leaves none.
  const withPort = backends.filter(({ port }) => port !== undefined)
  return withPort.length > 0 ? withPort : backends
}

export async function connectTo(
  api: Api,
  { pod, port }: Backend,
  signal: AbortSignal,
): Promise<Duplex> {
  const { namespace = '', name } = pod.metadata
  // The Service routes nothing to such a pod, so this is as bad as a closed port.
  if (port === undefined) {
    throw new PortClosedError("the pod has no port with the targetPort's name")
  }
  return openPortForward(api, { namespace, pod: name, port }, signal)
}

/** Whether the pod has been deleted, evicted or replaced. The watcher may not have seen that yet. */
export async function hasGone(api: Api, { metadata }: Pod): Promise<boolean> {
  // A list, because watching pods needs no permission to get one.
  const fieldSelector = `metadata.name=${metadata.name}`
  const query = { resource: PODS, namespace: metadata.namespace ?? '', fieldSelector }
  const [pod] = (await api.list(query)).items as Pod[]
  if (pod?.metadata.uid !== metadata.uid) return true
  return pod.metadata.deletionTimestamp !== undefined || isPodFinished(pod) || wasDisrupted(pod)
}

async function readServicePods(
  api: Api,
  { namespace, name, port }: ServiceAddress,
): Promise<{ pods: Pod[]; targetPort: TargetPort }> {
  const service = await api.get({ resource: SERVICES, namespace, name })
  if (!service) throw new UnreachableError(`Service ${namespace}/${name} does not exist`)
  const targetPort = findTargetPort(service, port)
  if (targetPort instanceof InvalidValue) {
    throw new UnreachableError(targetPort.message, targetPort.next)
  }
  const labelSelector = formatLabels(selectorOf(service))
  const { items } = await api.list(
    { resource: PODS, namespace, labelSelector },
    (pod) => isConditionTrue(pod, 'Ready') && !pod.metadata.deletionTimestamp,
  )
  return { pods: items, targetPort }
}

function portNumberOf(pod: Pod, targetPort: TargetPort): number | undefined {
  if (typeof targetPort === 'number') return targetPort
  const ports = containersOf(pod).flatMap((container) => container.ports ?? [])
  return ports.find(({ name }) => name === targetPort)?.containerPort
}
