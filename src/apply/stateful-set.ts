// Most of a StatefulSet's spec is immutable, but its pods do not have to stop when it is recreated.
import { dig, digList, digMap, digNumber, digString } from '../model/json.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import type { Note } from '../model/problem.js'
import { formatList } from '../model/text.js'
import { findDifference } from '../ownership/compare.js'

const CLAIM_TEMPLATES = ['spec', 'volumeClaimTemplates']

/** Whether `replacement` is a StatefulSet that would take over the running pods of `live`. */
export function canAdoptPods(replacement: KubeObject, live: KubeObject): boolean {
  if (groupKindOf(live) !== 'StatefulSet.apps') return false
  const podLabels = digMap(live, 'spec', 'template', 'metadata', 'labels')
  // The controller gets stuck on a pod that lacks one of the volumes: it tries to add it, and cannot.
  const hasEveryVolume = digList(replacement, ...CLAIM_TEMPLATES).every((template) =>
    findClaimTemplate(live, nameOf(template)),
  )
  return hasEveryVolume && matchesLabelSelector(dig(replacement, 'spec', 'selector'), podLabels)
}

/** Warns about what stays as it was when a StatefulSet is recreated. */
export function findUnchangedParts(
  replacement: KubeObject,
  live: KubeObject,
  keepsPods: boolean,
): (Note & { field: string })[] {
  if (groupKindOf(live) !== 'StatefulSet.apps') return []
  const { name, namespace = '' } = live.metadata
  const notes = digList(replacement, ...CLAIM_TEMPLATES).flatMap((template) => {
    const old = findClaimTemplate(live, nameOf(template))
    const difference = findDifference(dig(template, 'spec'), dig(old, 'spec'), { path: [] })
    if (!old || !difference) return []
    const pvcs = podNamesOf(live).map((pod) => `${nameOf(template)}-${pod}`)
    const resources = JSON.stringify({ spec: { resources: dig(template, 'spec', 'resources') } })
    return {
      field: 'volumeClaimTemplates',
      message: `the new ${difference.join('.')} applies only to new PVCs, and not to ${formatList(pvcs, 10)}`,
      next:
        difference[0] === 'resources'
          ? `if their StorageClass allows expansion, grow them: kubectl -n ${namespace} patch pvc ${pvcs.join(' ')} -p '${resources}'`
          : 'to change them too, move their data and delete them one at a time.',
    }
  })
  const hasNewService = dig(replacement, 'spec', 'serviceName') !== dig(live, 'spec', 'serviceName')
  if (!keepsPods || !hasNewService) return notes
  const message = 'its pods keep the DNS names of the old serviceName until they are replaced'
  const next = `kubectl -n ${namespace} rollout restart statefulset/${name}`
  return [...notes, { field: 'serviceName', message, next }]
}

/** A StatefulSet that is scaled to zero is assumed to have the PVCs of its first pod. */
function podNamesOf(live: KubeObject): string[] {
  const start = digNumber(live, 'spec', 'ordinals', 'start') ?? 0
  const length = Math.max(1, digNumber(live, 'spec', 'replicas') ?? 1)
  return Array.from({ length }, (_, index) => `${live.metadata.name}-${start + index}`)
}

function findClaimTemplate(statefulSet: KubeObject, name: string): unknown {
  return digList(statefulSet, ...CLAIM_TEMPLATES).find((template) => nameOf(template) === name)
}

function nameOf(template: unknown): string {
  return digString(template, 'metadata', 'name') ?? ''
}

function matchesLabelSelector(selector: unknown, labels: Record<string, unknown>): boolean {
  const matchesExpression = (expression: unknown): boolean => {
    const value = labels[digString(expression, 'key') ?? '']
    const operator = digString(expression, 'operator') ?? ''
    const isMatch = operator.endsWith('In')
      ? digList(expression, 'values').includes(value)
      : value !== undefined
    return isMatch !== operator.includes('Not')
  }
  return (
    Object.entries(digMap(selector, 'matchLabels')).every(
      ([key, value]) => labels[key] === value,
    ) && digList(selector, 'matchExpressions').every(matchesExpression)
  )
}
