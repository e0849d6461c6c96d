import { isDeepStrictEqual } from 'node:util'
import { NODES } from '../../cluster/resource.js'
import { dig, digList, digMap, digNumber, digString } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import { type DesiredObject, isKind, locationOf } from '../../plan/plan.js'
import type { ClusterReader } from './cluster-reader.js'
import type { LintResult, LintScope } from './scope.js'

const POD_SPEC = ['spec', 'template', 'spec']
const NODE_SELECTOR = [...POD_SPEC, 'nodeSelector']
const TOLERATIONS = [...POD_SPEC, 'tolerations']
const NODE_AFFINITY = [...POD_SPEC, 'affinity', 'nodeAffinity']
const REQUIRED_AFFINITY = [...NODE_AFFINITY, 'requiredDuringSchedulingIgnoredDuringExecution']

// These taints describe a node's condition at the moment, and DaemonSets tolerate most of them.
const TEMPORARY_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\//

/** Finds a DaemonSet whose node selector or affinity matches no node that it may run on. */
export function lintDaemonSet(daemonSet: DesiredObject, scope: LintScope): LintResult[] {
  if (!isKind(daemonSet, 'DaemonSet.apps') || isAlreadyScheduled(daemonSet)) return []
  const selectors = nodeSelectorsOf(daemonSet.desired)
  return selectors.includes('') ? [] : [lintNodeSelection(daemonSet, selectors, scope.cluster)]
}

function isAlreadyScheduled({ before, desired }: DesiredObject): boolean {
  const isUnchanged = [NODE_SELECTOR, REQUIRED_AFFINITY, TOLERATIONS].every((path) =>
    isDeepStrictEqual(dig(before, ...path), dig(desired, ...path)),
  )
  return isUnchanged && (digNumber(before, 'status', 'desiredNumberScheduled') ?? 0) > 0
}

/** Returns a label selector for each term of the affinity. Ignoring `matchFields` only adds nodes. */
function nodeSelectorsOf(daemonSet: KubeObject): string[] {
  const labels = Object.entries(digMap(daemonSet, ...NODE_SELECTOR)).map((pair) => pair.join('='))
  const terms = digList(daemonSet, ...REQUIRED_AFFINITY, 'nodeSelectorTerms')
  return (terms.length > 0 ? terms : [{}]).map((term) =>
    [...labels, ...digList(term, 'matchExpressions').map(formatRequirement)].join(),
  )
}

function formatRequirement(requirement: unknown): string {
  const key = digString(requirement, 'key') ?? ''
  const values = digList(requirement, 'values').join()
  switch (digString(requirement, 'operator')) {
    case 'In':
      return `${key} in (${values})`
    case 'NotIn':
      return `${key} notin (${values})`
    case 'Gt':
      return `${key}>${values}`
    case 'Lt':
      return `${key}<${values}`
    case 'DoesNotExist':
      return `!${key}`
    default:
      return key
  }
}

async function lintNodeSelection(
  daemonSet: DesiredObject,
  selectors: string[],
  cluster: ClusterReader,
): Promise<Note | undefined> {
  const { desired } = daemonSet
  const lists = selectors.map((labelSelector) =>
    cluster.list({ resource: NODES, namespace: '', labelSelector }),
  )
  const nodes = (await Promise.all(lists)).flat()
  const taints = nodes.map((node) => findUntoleratedTaint(node, digList(desired, ...TOLERATIONS)))
  if (taints.includes(undefined)) return undefined

  const [taint] = taints
  const matching = selectors.join(' or ')
  return {
    ...locationOf(daemonSet, dig(desired, ...NODE_SELECTOR) ? NODE_SELECTOR : NODE_AFFINITY),
    message: 'it matches no node, so it runs no pod',
    detail: taint
      ? `Every node with ${matching} has a taint that it does not tolerate, such as ${taint}.`
      : `No node has ${matching}.`,
    next: taint
      ? 'add a toleration for the taint.'
      : 'compare its selector with `kubectl get nodes --show-labels`.',
  }
}

/** Returns the key of a taint that keeps the pod off the node. */
function findUntoleratedTaint(node: KubeObject, tolerations: unknown[]): string | undefined {
  return digList(node, 'spec', 'taints')
    .filter((taint) => digString(taint, 'effect') !== 'PreferNoSchedule')
    .filter((taint) => !tolerations.some((toleration) => tolerates(toleration, taint)))
    .map((taint) => digString(taint, 'key') ?? '')
    .find((key) => !TEMPORARY_TAINT.test(key))
}

function tolerates(toleration: unknown, taint: unknown): boolean {
  const isEqual = (field: string): boolean =>
    (digString(toleration, field) ?? '') === (digString(taint, field) ?? '')
  const isUnset = (field: string): boolean => !digString(toleration, field)
  const comparesValue = isUnset('operator') || digString(toleration, 'operator') === 'Equal'
  return (
    ['key', 'effect'].every((field) => isUnset(field) || isEqual(field)) &&
    (!comparesValue || isEqual('value'))
  )
}
