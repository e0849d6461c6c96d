// Whether pods must restart, for a chart whose checksum of their configuration cannot tell.
import { isDeepStrictEqual } from 'node:util'
import { findConfigReferences } from '../../../health/core/config-references.js'
import { findPodSpecPaths } from '../../../model/containers.js'
import { dig, digMap, type JsonMap } from '../../../model/json.js'
import type { KubeObject } from '../../../model/object.js'

export function refersToConfig(workload: KubeObject, { kind, metadata }: KubeObject): boolean {
  return findPodSpecPaths(workload)
    .flatMap((path) => findConfigReferences(dig(workload, ...path)))
    .some((reference) => reference.kind === kind && reference.name === metadata.name)
}

/**
 * The live object may have keys that others added, and may be from a run that ended before it
 * restarted the pods. The last completed revision's copy, if there is one, has neither problem.
 */
export function hasConfigChanged(
  config: KubeObject,
  { live, completed }: { live?: KubeObject; completed?: KubeObject },
): boolean {
  const entries = storedDataOf(config)
  const liveEntries = storedDataOf(live)
  return (
    Object.entries(entries).some(([key, value]) => liveEntries[key] !== value) ||
    (completed !== undefined && !isDeepStrictEqual(storedDataOf(completed), entries))
  )
}

function storedDataOf(config?: KubeObject): JsonMap {
  const encoded = Object.entries(digMap(config, 'stringData'))
    .filter(([, value]) => value !== null)
    .map(([key, value]) => [key, Buffer.from(String(value)).toString('base64')] as const)
  const entries = Object.entries({
    ...digMap(config, 'data'),
    ...digMap(config, 'binaryData'),
    ...Object.fromEntries(encoded),
  })
  // An empty value and a null are stored alike.
  return Object.fromEntries(entries.filter(([, value]) => value !== null && value !== ''))
}
