// Equality-based label selectors, which are the kind that a Service has.
import { digMap, type JsonMap } from './json.js'
import type { KubeObject } from './object.js'

export function selectorOf(service: KubeObject): JsonMap {
  return digMap(service, 'spec', 'selector')
}

/** A Service without a selector selects no pods. */
export function matchesLabels(selector: JsonMap, labels: JsonMap): boolean {
  const entries = Object.entries(selector)
  return entries.length > 0 && entries.every(([key, value]) => labels[key] === value)
}

/** For example `app=web,tier=front`, which is also the syntax of a list's `labelSelector`. */
export function formatLabels(labels: JsonMap): string {
  return Object.entries(labels)
    .map((pair) => pair.join('='))
    .join()
}
