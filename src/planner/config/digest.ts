// Implements `kube-rollout/restart-on-config`. A workload's pod template gets a digest of each
// ConfigMap and Secret that it reads, so a change to one of them replaces its pods.
//
// Digests are stored on live objects. Any change to how they are computed would restart workloads.
import { createHmac } from 'node:crypto'
import {
  type LocatedConfigReference,
  findConfigReferences,
} from '../../health/core/config-references.js'
import { STAMP_PREFIX, withAnnotations } from '../../model/annotations.js'
import { findPodSpecPaths } from '../../model/containers.js'
import { groupBy } from '../../model/group-by.js'
import { dig, digList, digMap, digString, type FieldPath } from '../../model/json.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import { type Random, randomHex } from '../../model/random.js'
import type { DesiredObject } from '../../plan/plan.js'

const DIGEST = `${STAMP_PREFIX}config-digest`
const SALT = `${STAMP_PREFIX}salt`
const SALT_LENGTH = 32

/** Returns the entries of a ConfigMap or Secret that a workload's pods read, or undefined if they do not use it. */
export function configEntriesUsedBy(
  workload: KubeObject,
  config: KubeObject,
): [string, unknown][] | undefined {
  if (config.metadata.namespace !== workload.metadata.namespace) return undefined
  const keys = podSpecsOf(workload).flatMap((podSpec) =>
    findConfigReferences(podSpec)
      .filter((use) => referencedName(use) === configName(config))
      .flatMap((use) => keysRead(podSpec, use)),
  )
  if (keys.length === 0) return undefined
  return Object.entries({ ...digMap(config, 'data'), ...digMap(config, 'binaryData') })
    .filter(([key]) => keys.includes(undefined) || keys.includes(key))
    .sort(([a], [b]) => (a < b ? -1 : 1))
}

/** Returns a function that finds which of `workloads` use a ConfigMap or Secret. */
export function configUserFinder<T extends DesiredObject>(
  workloads: readonly T[],
): (config: KubeObject) => T[] {
  const users = groupBy(workloads, ({ desired }) =>
    configNamesOf(desired).map((name) => inNamespaceOf(desired, name)),
  )
  return (config) => users.get(inNamespaceOf(config, configName(config))) ?? []
}

/**
 * Adds the digests. A Secret's digest is keyed with a salt that is stored only on the Secret, so
 * someone who can read just the workload cannot use the digest to test guesses of its values.
 */
export function withConfigDigests(
  objects: readonly DesiredObject[],
  random: Random,
): DesiredObject[] {
  const restartsOnConfig = ({ manifest }: DesiredObject): boolean =>
    manifest.directives.restartOnConfig
  const findUsers = configUserFinder(objects.filter(restartsOnConfig))
  const salted = objects.map((object) => {
    const { desired, before } = object
    if (groupKindOf(desired) !== 'Secret' || findUsers(desired).length === 0) return object
    const salt = before?.metadata.annotations?.[SALT] ?? randomHex(random, SALT_LENGTH)
    return { ...object, desired: withAnnotations(desired, { [SALT]: salt }) }
  })
  const configs = new Map(
    salted.map(({ desired }) => [inNamespaceOf(desired, configName(desired)), desired]),
  )
  return salted.map((object) =>
    restartsOnConfig(object) ? { ...object, desired: withDigests(object, configs) } : object,
  )
}

function withDigests(
  { desired, before }: DesiredObject,
  configs: ReadonlyMap<string, KubeObject>,
): KubeObject {
  const digests = configNamesOf(desired).map((name) => {
    const config = configs.get(inNamespaceOf(desired, name))
    return { name, digest: config && configDigest(desired, config) }
  })

  const workload = structuredClone(desired)
  for (const path of podTemplatePaths(desired)) {
    const liveEntries =
      digString(before, ...path, 'metadata', 'annotations', DIGEST)?.split(' ') ?? []
    // Config that is not in this deploy has not changed, so its live entry is kept.
    const entries = digests.flatMap(({ name, digest }) =>
      digest ? `${name}=${digest}` : liveEntries.filter((entry) => entry.startsWith(`${name}=`)),
    )
    if (entries.length === 0) continue
    const template = digMap(workload, ...path)
    const metadata = digMap(template, 'metadata')
    const annotations = { ...digMap(metadata, 'annotations'), [DIGEST]: entries.join(' ') }
    template.metadata = { ...metadata, annotations }
  }
  return workload
}

function configDigest(workload: KubeObject, config: KubeObject): string {
  return createHmac('sha256', config.metadata.annotations?.[SALT] ?? '')
    .update(JSON.stringify(configEntriesUsedBy(workload, config)))
    .digest('hex')
    .slice(0, 16)
}

function configNamesOf(workload: KubeObject): string[] {
  return [...new Set(podSpecsOf(workload).flatMap(findConfigReferences).map(referencedName))].sort()
}

function podSpecsOf(object: KubeObject): unknown[] {
  return findPodSpecPaths(object).map((path) => dig(object, ...path))
}

/** Skips pod specs that are not in a template, as in some custom resources: they have no metadata. */
function podTemplatePaths(object: KubeObject): FieldPath[] {
  return findPodSpecPaths(object)
    .filter((path) => path.length > 1 && path.at(-1) === 'spec')
    .map((path) => path.slice(0, -1))
}

/** In the result, undefined means all keys. */
function keysRead(podSpec: unknown, { key, path }: LocatedConfigReference): (string | undefined)[] {
  const items = digList(podSpec, ...path.slice(0, -1), 'items')
  return items.length > 0 ? items.map((item) => digString(item, 'key')) : [key]
}

/** For example, `ConfigMap/settings`. It equals the `configName` of the object that is referred to. */
function referencedName({ kind, name }: LocatedConfigReference): string {
  return `${kind}/${name}`
}

function configName(config: KubeObject): string {
  return `${groupKindOf(config)}/${config.metadata.name}`
}

function inNamespaceOf({ metadata }: KubeObject, name: string): string {
  return `${metadata.namespace ?? ''}/${name}`
}
