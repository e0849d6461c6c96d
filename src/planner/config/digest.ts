// Implements `kube-rollout/restart-on-config`. A workload's pod template gets a digest of each
// ConfigMap and Secret that it reads, so a change to one of them replaces its pods.
//
// Digests are stored on live objects. Any change to how they are computed would restart workloads.
import { createHmac } from 'node:crypto'
import { STAMP_PREFIX, withAnnotations } from '../../model/annotations.js'
import { findPodSpecPaths } from '../../model/containers.js'
import { digMap, digString, type FieldPath } from '../../model/json.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import { type Random, randomHex } from '../../model/random.js'
import type { DesiredObject } from '../../plan/plan.js'
import {
  configEntriesUsedBy,
  configName,
  configNamesOf,
  configUserFinder,
  inNamespaceOf,
} from './usage.js'

const DIGEST = `${STAMP_PREFIX}config-digest`
const SALT = `${STAMP_PREFIX}salt`
const SALT_LENGTH = 32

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

/** Skips pod specs that are not in a template, as in some custom resources: they have no metadata. */
function podTemplatePaths(object: KubeObject): FieldPath[] {
  return findPodSpecPaths(object)
    .filter((path) => path.length > 1 && path.at(-1) === 'spec')
    .map((path) => path.slice(0, -1))
}
