// Decides where a check's requests go. See "Addresses" in docs/checks.md.
import { dig, digList, digMap, digNumber, digString } from '../../model/json.js'
import { isWorkload, podSpecPath } from '../../model/kinds.js'
import { matchesLabels, selectorOf } from '../../model/labels.js'
import type { Manifest } from '../../model/manifest.js'
import { groupKindOf, type KubeObject, type ObjectId, objectIdOf } from '../../model/object.js'
import { formatList } from '../../model/text.js'
import { InvalidValue } from '../../settings/formats.js'
import type { Check } from '../core/check.js'

/** One port of a Service. */
export interface ServiceAddress {
  namespace: string
  name: string
  port: number
}

/** A container port, by number or by name. */
export type TargetPort = number | string

export type CheckTarget =
  | { type: 'runner' }
  /** Any ready pod of a live Service. */
  | ({ type: 'service' } & ServiceAddress)
  /** The new pods of the workloads behind a Service of this deploy. */
  | ({ type: 'new-pods'; workloads: ObjectId[]; targetPort: TargetPort } & ServiceAddress)

export type ResolvedCheck<Kind extends Check = Check> = Kind & { target: CheckTarget }

/** The objects of a run, and the namespace for those that name none. */
export interface RunManifests {
  manifests: readonly Manifest[]
  namespace: string
}

const SERVICE_HOST = /^([^.]+)(?:\.([^.]+)(\.svc(?:\.cluster\.local)?)?)?\.?$/

export function resolveTarget(
  url: string | undefined,
  deployed: RunManifests,
): CheckTarget | InvalidValue {
  if (url === undefined) return { type: 'runner' }
  const { hostname, port: portText, protocol } = new URL(url)
  const port = Number(portText || (protocol === 'https:' ? 443 : 80))
  const [, name = '', namespace, svcSuffix] = SERVICE_HOST.exec(hostname) ?? []

  const named = servicesOf(deployed).filter(({ metadata }) => metadata.name === name)
  const service =
    named.find((each) => namespaceOf(each, deployed) === (namespace ?? deployed.namespace)) ??
    (namespace === undefined && named.length === 1 ? named[0] : undefined)
  if (service) return targetOfService(service, port, deployed)
  if (namespace === undefined && named.length > 1) {
    const hosts = named.map((each) => `${name}.${namespaceOf(each, deployed)}.svc`)
    const message = `Service ${name} is in several namespaces`
    return new InvalidValue(message, `write one of ${formatList(hosts)}.`)
  }
  return namespace && svcSuffix ? { type: 'service', namespace, name, port } : { type: 'runner' }
}

/** Lets the live Service choose the pods and their port, for a sample outside a step. */
export function toLiveTarget(target: CheckTarget): CheckTarget {
  return target.type === 'new-pods' ? { ...target, type: 'service' } : target
}

export function servicesOf({ manifests }: RunManifests): KubeObject[] {
  return manifests.map(({ object }) => object).filter((each) => groupKindOf(each) === 'Service')
}

/** Port-forward reaches only pods, and carries only TCP. */
export function findTargetPort(service: KubeObject, port: number): TargetPort | InvalidValue {
  const { name } = service.metadata
  if (Object.keys(selectorOf(service)).length === 0) {
    const message = `Service ${name} has no selector, so it has no pods to call`
    return new InvalidValue(message, 'use an address that the runner can reach.')
  }
  const ports = digList(service, 'spec', 'ports').filter(
    (each) => (digString(each, 'protocol') ?? 'TCP') === 'TCP',
  )
  const found = ports.find((each) => digNumber(each, 'port') === port)
  // As in Kubernetes, a `targetPort` of zero or "" is the same as none.
  const targetPort = digString(found, 'targetPort') ?? digNumber(found, 'targetPort') ?? port
  if (found) return targetPort === 0 || targetPort === '' ? port : targetPort
  const numbers = ports.map((each) => String(dig(each, 'port')))
  return new InvalidValue(
    `Service ${name} has no TCP port ${port}`,
    numbers.length > 0
      ? `put one of its ports in the URL: ${formatList(numbers)}.`
      : 'add the port to the Service.',
  )
}

/** Whether the object's pods keep running, so that they can serve requests. */
export function isLongRunning(object: KubeObject): boolean {
  const spec = dig(object, ...(podSpecPath(object) ?? []))
  return isWorkload(object) && (digString(spec, 'restartPolicy') ?? 'Always') === 'Always'
}

export function namespaceOf({ metadata }: KubeObject, deployed: RunManifests): string {
  return metadata.namespace ?? deployed.namespace
}

function targetOfService(
  service: KubeObject,
  port: number,
  deployed: RunManifests,
): CheckTarget | InvalidValue {
  const targetPort = findTargetPort(service, port)
  if (targetPort instanceof InvalidValue) return targetPort
  const namespace = namespaceOf(service, deployed)
  const address = { namespace, name: service.metadata.name, port }
  const selected = deployed.manifests.filter(
    ({ object }) =>
      isLongRunning(object) &&
      namespaceOf(object, deployed) === namespace &&
      selectsPodsOf(service, object),
  )
  // An operator or another deploy makes its pods, so none of them is known to be new.
  if (selected.length === 0) return { type: 'service', ...address }

  const workloads = selected
    .filter(({ directives }) => directives.wait)
    .map(({ object }) => objectIdOf({ ...object, namespace, name: object.metadata.name }))
  if (workloads.length > 0) return { type: 'new-pods', ...address, workloads, targetPort }
  return new InvalidValue(
    `the new pods of Service ${address.name} are not known, because their rollout is not watched`,
    'remove `kube-rollout/wait: "false"` from their workload, or remove the check.',
  )
}

function selectsPodsOf(service: KubeObject, workload: KubeObject): boolean {
  const templatePath = podSpecPath(workload)?.slice(0, -1) ?? []
  const labels = digMap(workload, ...templatePath, 'metadata', 'labels')
  return matchesLabels(selectorOf(service), labels)
}
