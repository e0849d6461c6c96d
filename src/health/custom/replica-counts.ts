// Reads a custom resource's replica counts, under the various names that operators give them.

import { digMap, digNumber } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import type { Signal } from './signal.js'
import { nestedMapsOf } from './status-fields.js'

const DESIRED_COUNT_PATHS = [
  'spec.replicas',
  'status.desiredReplicas',
  'status.desiredNumberScheduled',
  'spec.instances',
  'status.desired',
  'status.size',
  'status.replicas',
]
const READY_COUNT_PATHS = [
  'status.availableReplicas',
  'status.readyReplicas',
  'status.numberReady',
  'status.readyInstances',
  'status.ready',
]
const UPDATED_COUNT_PATHS = [
  'status.upToDateReplicas',
  'status.updatedReplicas',
  'status.updatedNumberScheduled',
]

export function readReplicaCounts(object: KubeObject): { ready?: number; updated?: number } {
  return {
    ready: findFirstNumber(object, READY_COUNT_PATHS),
    updated: findFirstNumber(object, UPDATED_COUNT_PATHS),
  }
}

/** Compares the numbers of updated and ready replicas with the desired number. */
export function readReplicaCountSignals(object: KubeObject): Signal[] {
  const desired = findFirstNumber(object, DESIRED_COUNT_PATHS)
  const counts = readReplicaCounts(object)
  if (desired === undefined || (counts.ready ?? counts.updated) === undefined) return []
  // Operators written in Go omit a count that is zero (`omitempty`).
  const { ready = 0, updated } = counts
  const progressing = (message: string): Signal[] => [{ meaning: 'progressing', message }]
  if (updated !== undefined) {
    if (updated < desired) return progressing(`${updated} of ${desired} updated`)
    const old = (digNumber(object, 'status', 'replicas') ?? 0) - updated
    if (old > 0) return progressing(`${updated} of ${desired} updated, ${old} old still running`)
  }
  const message = `${ready} of ${desired} ready`
  return [{ meaning: ready < desired ? 'progressing' : 'ready', message }]
}

/** Compares pairs such as `readyMembers` and `members`, in the status and two levels below it. */
export function readCountPairSignals(object: KubeObject): Signal[] {
  const nested = nestedMapsOf(object.status)
  return [digMap(object, 'status'), ...nested, ...nested.flatMap(nestedMapsOf)].flatMap((fields) =>
    Object.entries(fields).flatMap(([key, ready]) => {
      const noun = /^(?:ready|available)(Replicas|Members|Nodes|Instances|Pods)$/.exec(key)?.[1]
      if (noun === undefined || typeof ready !== 'number') return []
      const lowerCaseNoun = noun.toLowerCase()
      const desired = findFirstNumber(fields, [
        `desired${noun}`,
        `expected${noun}`,
        `total${noun}`,
        lowerCaseNoun,
      ])
      if (desired === undefined) return []
      const message = `${ready} of ${desired} ${lowerCaseNoun} ready`
      return { meaning: ready < desired ? 'progressing' : 'ready', message }
    }),
  )
}

/** Returns the value at the first of the dotted `paths` that leads to a number. */
export function findFirstNumber(root: unknown, paths: string[]): number | undefined {
  return paths
    .map((path) => digNumber(root, ...path.split('.')))
    .find((value) => value !== undefined)
}
