import { digList, digMap, digString } from '../model/json.js'
import type { KubeObject } from '../model/object.js'

/** For each label, the values that a workload's pods may have. */
type Labels = Map<string, string[]>

// Keeps the URL within what proxies accept.
const LONGEST_VALUES = 3000

/**
 * A label selector for each workload's pods, shared among as many workloads as possible. So one
 * watch serves a whole deploy, and yet the namespace's other pods are never sent to us.
 */
export function podSelectors<T extends KubeObject>(
  workloads: readonly T[],
): Map<T, string | undefined> {
  const selectors = new Map<T, string | undefined>()
  let rest = workloads.map((workload) => ({ workload, labels: labelsOf(workload) }))
  while (rest.length > 0) {
    const key = commonestKey(rest.map(({ labels }) => labels))
    let length = 0
    const group = rest.filter(({ labels }) => {
      if (key !== undefined && !labels.has(key)) return false
      const fits = length < LONGEST_VALUES
      length += [...labels.values()].join().length
      return fits
    })
    const selector = selectorFor(group.map(({ labels }) => labels))
    for (const { workload } of group) selectors.set(workload, selector)
    rest = rest.filter(({ workload }) => !selectors.has(workload))
  }
  return selectors
}

function labelsOf(workload: KubeObject): Labels {
  const selector = digMap(workload, 'spec', 'selector')
  const labels: Labels = new Map()
  for (const [key, value] of Object.entries(digMap(selector, 'matchLabels'))) {
    labels.set(key, [String(value)])
  }
  for (const expression of digList(selector, 'matchExpressions')) {
    const key = digString(expression, 'key')
    if (key && digString(expression, 'operator') === 'In') {
      labels.set(key, digList(expression, 'values').map(String))
    }
  }
  // A Job gets its selector only as it is created.
  if (workload.kind === 'Job' && labels.size === 0) labels.set('job-name', [workload.metadata.name])
  return labels
}

function commonestKey(all: readonly Labels[]): string | undefined {
  const uses = new Map<string, number>()
  for (const key of all.flatMap((labels) => [...labels.keys()])) {
    uses.set(key, (uses.get(key) ?? 0) + 1)
  }
  return [...uses].sort(([, a], [, b]) => b - a)[0]?.[0]
}

function selectorFor(group: readonly Labels[]): string | undefined {
  const shared = [...(group[0]?.keys() ?? [])].filter((key) => group.every((each) => each.has(key)))
  const terms = shared.map((key) => {
    const values = new Set(group.flatMap((labels) => labels.get(key) ?? []))
    return values.size === 1 ? `${key}=${[...values].join()}` : `${key} in (${[...values].join()})`
  })
  return terms.join() || undefined
}
