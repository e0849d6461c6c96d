import { digMap, digNumber } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { partsOf } from './status-fields.js'
import type { Sign } from './signal.js'

const DESIRED = [
  'spec.replicas',
  'status.desiredReplicas',
  'status.desiredNumberScheduled',
  'spec.instances',
  'status.desired',
  'status.size',
  'status.replicas',
]
const READY = [
  'status.availableReplicas',
  'status.readyReplicas',
  'status.numberReady',
  'status.readyInstances',
  'status.ready',
]
const UPDATED = [
  'status.upToDateReplicas',
  'status.updatedReplicas',
  'status.updatedNumberScheduled',
]

export function countsOf(object: KubeObject): { ready?: number; updated?: number } {
  return { ready: firstNumber(object, READY), updated: firstNumber(object, UPDATED) }
}

export function countSigns(object: KubeObject): Sign[] {
  const desired = firstNumber(object, DESIRED)
  const counts = countsOf(object)
  if (desired === undefined || (counts.ready ?? counts.updated) === undefined) return []
  // Go leaves out a count that is zero.
  const { ready = 0, updated } = counts
  const busy = (message: string): Sign[] => [{ meaning: 'busy', message }]
  if (updated !== undefined) {
    if (updated < desired) return busy(`${updated} of ${desired} updated`)
    const old = (digNumber(object, 'status', 'replicas') ?? 0) - updated
    if (old > 0) return busy(`${updated} of ${desired} updated, ${old} old still there`)
  }
  return [{ meaning: ready < desired ? 'busy' : 'good', message: `${ready} of ${desired} ready` }]
}

/** From pairs such as `readyMembers` and `members`, in the status and two levels below it. */
export function pairSigns(object: KubeObject): Sign[] {
  const parts = partsOf(object.status)
  return [digMap(object, 'status'), ...parts, ...parts.flatMap(partsOf)].flatMap((part) =>
    Object.entries(part).flatMap(([key, ready]) => {
      const noun = /^(?:ready|available)(Replicas|Members|Nodes|Instances|Pods)$/.exec(key)?.[1]
      if (noun === undefined || typeof ready !== 'number') return []
      const things = noun.toLowerCase()
      const desired = firstNumber(part, [
        `desired${noun}`,
        `expected${noun}`,
        `total${noun}`,
        things,
      ])
      if (desired === undefined) return []
      const message = `${ready} of ${desired} ${things} ready`
      return { meaning: ready < desired ? 'busy' : 'good', message }
    }),
  )
}

export function firstNumber(holder: unknown, paths: string[]): number | undefined {
  return paths
    .map((path) => digNumber(holder, ...path.split('.')))
    .find((found) => found !== undefined)
}
