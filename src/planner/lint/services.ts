import { CRON_JOBS, DAEMON_SETS, DEPLOYMENTS, PODS, STATEFUL_SETS } from '../../cluster/resource.js'
import { dig, digList, digMap, digString } from '../../model/json.js'
import { formatLabels, selectorOf } from '../../model/labels.js'
import type { KubeObject } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { type DesiredObject, displayName, isKind, locationOf } from '../../plan/plan.js'
import {
  canMatch,
  containerPortsOf,
  labelsOf,
  type PodTemplate,
  podTemplateOf,
  servingContainersOf,
} from './pod-templates.js'
import type { LintResult, LintScope } from './scope.js'

// A mesh or an agent adds its sidecar, with its ports, when the pod is created.
const INJECTED_PORT_NAME = /^(http-envoy-prom$|linkerd-|dapr-)/

/** Finds a Service that selects no pods, or whose `targetPort` its pods do not have. */
export function lintService(service: DesiredObject, scope: LintScope): LintResult[] {
  const { desired, ref } = service
  if (!isKind(service, 'Service') || Object.keys(selectorOf(desired)).length === 0) return []
  if (digString(desired, 'spec', 'type') === 'ExternalName') return []
  if (scope.mayOperatorAddObjects(ref.namespace)) return []

  const selected = scope
    .workloadsIn(ref.namespace)
    .map(({ template }) => template)
    .filter((template) => canMatch(template, selectorOf(desired)))
  if (selected.length === 0) return [lintSelector(service, scope)]
  return digList(desired, 'spec', 'ports').map((_, index) =>
    lintTargetPort(service, index, selected, scope),
  )
}

async function lintSelector(service: DesiredObject, scope: LintScope): Promise<Note | undefined> {
  const selector = selectorOf(service.desired)
  const workloads = scope.workloadsIn(service.ref.namespace).map(({ object, template }) => {
    const labels = labelsOf(template)
    const keys = Object.keys(selector).filter((key) => key in labels)
    const matchCount = keys.filter((key) => labels[key] === selector[key]).length
    return { object, labels, keys, matchCount }
  })
  const lacksOnlyKeys = workloads.some(({ keys, matchCount }) => matchCount === keys.length)
  if (lacksOnlyKeys && mayLabelPods(service.ref.namespace, scope)) return undefined
  if (await existsInCluster(service, () => true, scope)) return undefined

  const [nearest] = workloads.sort(
    (a, b) => b.matchCount - a.matchCount || b.keys.length - a.keys.length,
  )
  return {
    ...locationOf(service, ['spec', 'selector']),
    message: `its selector ${formatLabels(selector)} matches no pod template in the manifests or the cluster`,
    detail: nearest?.keys.length
      ? `The pods of ${displayName(nearest.object)} have ${formatLabels(nearest.labels)}.`
      : undefined,
    next: 'make the selector match the labels of a pod template.',
  }
}

/** Some apps, such as Vault and Patroni, label their own pods to say which one is the leader. */
function mayLabelPods(namespace: string, scope: LintScope): boolean {
  const allows = (rule: unknown, field: string, ...values: string[]): boolean =>
    digList(rule, field).some((value) => ['*', ...values].includes(String(value)))
  return [
    ...scope.objectsIn(namespace, 'Role.rbac.authorization.k8s.io'),
    ...scope.objectsIn('', 'ClusterRole.rbac.authorization.k8s.io'),
  ]
    .flatMap(({ desired }) => digList(desired, 'rules'))
    .some((rule) => allows(rule, 'resources', 'pods') && allows(rule, 'verbs', 'patch', 'update'))
}

async function lintTargetPort(
  service: DesiredObject,
  index: number,
  selected: PodTemplate[],
  scope: LintScope,
): Promise<Note | undefined> {
  const path = ['spec', 'ports', index]
  const port = dig(service.desired, ...path)
  const target = targetOf(port)
  const hasPort = (template: PodTemplate): boolean => declares(template, port)
  if (selected.some(hasPort)) return undefined
  const mayBeUndeclared = (template: PodTemplate): boolean =>
    typeof target === 'number'
      ? mayListenOn(template, target, service, scope)
      : mayGetSidecar(template, target)
  if (selected.some(mayBeUndeclared)) return undefined
  if (await existsInCluster(service, hasPort, scope)) return undefined

  const declared = new Set(selected.flatMap(containerPortsOf).map(describeContainerPort))
  return {
    ...locationOf(service, [...path, 'targetPort']),
    message: `its targetPort ${target}${protocolSuffix(port)} is not a port of the pods that it selects`,
    detail: `The pods declare ${formatList([...declared]) || 'no ports'}.`,
    next: "set targetPort to one of the containers' ports, or add this one to their `ports`.",
  }
}

function targetOf(servicePort: unknown): string | number {
  const target = [dig(servicePort, 'targetPort'), dig(servicePort, 'port')].find(Boolean)
  return typeof target === 'string' ? target : Number(target)
}

function protocolSuffix(port: unknown): string {
  const protocol = digString(port, 'protocol') ?? 'TCP'
  return protocol === 'TCP' ? '' : `/${protocol}`
}

function describeContainerPort(port: unknown): string {
  const name = digString(port, 'name')
  return `${String(dig(port, 'containerPort'))}${protocolSuffix(port)}${name ? ` (${name})` : ''}`
}

/** Kubernetes looks a name up by its protocol too, and does not look a number up at all. */
function declares(template: PodTemplate, servicePort: unknown): boolean {
  const target = targetOf(servicePort)
  return containerPortsOf(template).some(
    (port) =>
      dig(port, 'containerPort') === target ||
      (dig(port, 'name') === target && protocolSuffix(port) === protocolSuffix(servicePort)),
  )
}

function mayGetSidecar(template: PodTemplate, portName: string): boolean {
  const metadata = { ...labelsOf(template), ...digMap(template, 'metadata', 'annotations') }
  return (
    INJECTED_PORT_NAME.test(portName) ||
    Object.entries(metadata).some(([key, value]) => key.includes('inject') && value !== 'false')
  )
}

/**
 * A container need not declare the ports that it listens on. A number counts as a mistake only
 * if every container declares ports, no Service leads to any of them, and the pod never mentions it.
 */
function mayListenOn(
  template: PodTemplate,
  port: number,
  { desired, ref }: DesiredObject,
  scope: LintScope,
): boolean {
  const leadsToPod = ({ desired: other }: DesiredObject): boolean =>
    canMatch(template, selectorOf(other)) &&
    digList(other, 'spec', 'ports').some((each) => declares(template, each))
  return (
    // The port of a headless Service is often a placeholder, because only its DNS records are used.
    digString(desired, 'spec', 'clusterIP') === 'None' ||
    servingContainersOf(template).some((container) => digList(container, 'ports').length === 0) ||
    mayGetSidecar(template, '') ||
    new RegExp(`\\b${port}\\b`).test(JSON.stringify(template)) ||
    scope.objectsIn(ref.namespace, 'Service').some(leadsToPod)
  )
}

/** Whether the Service selects a pod or a template that passes `test` and that this deploy keeps. */
async function existsInCluster(
  { desired, ref: { namespace } }: DesiredObject,
  test: (template: PodTemplate) => boolean,
  scope: LintScope,
): Promise<boolean> {
  const selector = selectorOf(desired)
  const fits = (template?: PodTemplate): template is PodTemplate =>
    template !== undefined && canMatch(template, selector) && test(template)
  const deployed = scope.workloadsIn(namespace).map(({ object }) => object)
  // The pods of these templates fit today, but the deploy is about to replace them.
  const replaced = deployed.map(({ before }) => podTemplateOf(before)).filter(fits)

  const labelSelector = formatLabels(selector)
  const pods = await scope.cluster.list({ resource: PODS, namespace, labelSelector })
  const stays = (pod: KubeObject): boolean => !replaced.some((old) => canMatch(pod, labelsOf(old)))
  if (pods.filter(stays).some(test)) return true

  // A workload may have no pods at the moment.
  const lists = [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, CRON_JOBS].map((resource) =>
    scope.cluster.list({ resource, namespace }),
  )
  const deployedUids = new Set(deployed.map(({ before }) => before?.metadata.uid))
  return (await Promise.all(lists))
    .flat()
    .some((workload) => !deployedUids.has(workload.metadata.uid) && fits(podTemplateOf(workload)))
}
