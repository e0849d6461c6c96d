import { groupBy } from '../model/group-by.js'
import { digList, digMap, digString } from '../model/json.js'
import type { KubeObject, ObjectId } from '../model/object.js'

/** For each label key in a workload's selector, the values that its pods can have. */
type LabelValues = Map<string, string[]>

// Once a selector's label values reach this many characters, no more workloads are added to it. This
// keeps the URL short enough for proxies.
const MAX_VALUES_LENGTH = 3000

/** Returns a label selector that matches all of a workload's pods. Undefined matches every pod. */
export function podSelectorOf(workload: KubeObject): string | undefined {
  return formatSelector([labelValuesOf(workload)])
}

/**
 * Returns a label selector for each workload's pods, shared among as many workloads as possible. One
 * watch can then serve a whole deploy, without receiving every other pod in the namespace.
 */
export function sharedPodSelectors(
  workloads: readonly { id: ObjectId; object: KubeObject }[],
): Map<ObjectId, string | undefined> {
  const selectors = new Map<ObjectId, string | undefined>()
  let remaining = workloads.map(({ id, object }) => ({ id, labels: labelValuesOf(object) }))
  while (remaining.length > 0) {
    const key = findMostCommonKey(remaining.map(({ labels }) => labels))
    let valuesLength = 0
    const group = remaining.filter(({ labels }) => {
      if (key !== undefined && !labels.has(key)) return false
      const fits = valuesLength < MAX_VALUES_LENGTH
      valuesLength += [...labels.values()].join().length
      return fits
    })
    const selector = formatSelector(group.map(({ labels }) => labels))
    for (const { id } of group) selectors.set(id, selector)
    remaining = remaining.filter(({ id }) => !selectors.has(id))
  }
  return selectors
}

/** Uses only `matchLabels` and `In` expressions. Ignoring the others can only match more pods. */
function labelValuesOf(workload: KubeObject): LabelValues {
  const selector = digMap(workload, 'spec', 'selector')
  const labels: LabelValues = new Map()
  const matchLabels =
    workload.kind === 'ReplicationController' ? selector : digMap(selector, 'matchLabels')
  for (const [key, value] of Object.entries(matchLabels)) {
    labels.set(key, [String(value)])
  }
  for (const expression of digList(selector, 'matchExpressions')) {
    const key = digString(expression, 'key')
    if (key && digString(expression, 'operator') === 'In') {
      labels.set(key, digList(expression, 'values').map(String))
    }
  }
  // A Job's selector is generated when the Job is created, so its manifest usually has none.
  if (workload.kind === 'Job' && labels.size === 0) labels.set('job-name', [workload.metadata.name])
  return labels
}

function findMostCommonKey(workloads: readonly LabelValues[]): string | undefined {
  const byKey = groupBy(workloads, (labels) => [...labels.keys()])
  return [...byKey].sort(([, a], [, b]) => b.length - a.length)[0]?.[0]
}

/** Builds a selector for the pods of all the workloads, from the label keys that they all use. */
function formatSelector(workloads: readonly LabelValues[]): string | undefined {
  const sharedKeys = [...(workloads[0]?.keys() ?? [])].filter((key) =>
    workloads.every((labels) => labels.has(key)),
  )
  const terms = sharedKeys.map((key) => {
    const values = new Set(workloads.flatMap((labels) => labels.get(key) ?? []))
    return values.size === 1 ? `${key}=${[...values].join()}` : `${key} in (${[...values].join()})`
  })
  return terms.join() || undefined
}
