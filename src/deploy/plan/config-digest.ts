import { createHmac, randomBytes } from 'node:crypto'
import { type ConfigUse, configUses } from '../../health/core/config-references.js'
import { podSpecPaths } from '../../manifests/images.js'
import { STAMP_PREFIX } from '../../model/annotations.js'
import { groupBy } from '../../model/group-by.js'
import { dig, digList, digMap, digString, type FieldPath } from '../../model/json.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import { annotated } from '../stamps.js'
import type { Intent } from './change.js'

const DIGEST = `${STAMP_PREFIX}config-digest`
const SALT = `${STAMP_PREFIX}salt`

/** The entries of a ConfigMap or Secret that a workload's pods read. Undefined if they do not use it. */
export function valuesRead(
  workload: KubeObject,
  config: KubeObject,
): [string, unknown][] | undefined {
  if (config.metadata.namespace !== workload.metadata.namespace) return undefined
  const keys = podSpecsOf(workload).flatMap((pod) =>
    configUses(pod)
      .filter((use) => nameOf(use) === configName(config))
      .flatMap((use) => keysOf(pod, use)),
  )
  if (keys.length === 0) return undefined
  return Object.entries({ ...digMap(config, 'data'), ...digMap(config, 'binaryData') })
    .filter(([key]) => keys.includes(undefined) || keys.includes(key))
    .sort(([a], [b]) => (a < b ? -1 : 1))
}

/** Gives a function that says which of `workloads` use a ConfigMap or Secret. */
export function usersAmong<T extends Pick<Intent, 'desired'>>(
  workloads: readonly T[],
): (config: KubeObject) => T[] {
  const users = groupBy(workloads, ({ desired }) =>
    configNamesOf(desired).map((name) => keyOf(desired, name)),
  )
  return (config) => users.get(keyOf(config, configName(config))) ?? []
}

/**
 * For `restart-on-config`: puts digests of a workload's config in its pod template. A Secret's is
 * keyed with a salt that stands only on the Secret, so others cannot test guesses against it.
 */
export function withConfigDigests<T extends Omit<Intent, 'rules'>>(intents: readonly T[]): T[] {
  const restarts = ({ manifest }: T): boolean => manifest.directives.restartOnConfig
  const usersOf = usersAmong(intents.filter(restarts))
  const salted = intents.map((intent) => {
    const { desired, before } = intent
    const isSecret = groupKindOf(desired) === 'Secret'
    if (!isSecret || usersOf(desired).length === 0) return intent
    const salt = before?.metadata.annotations?.[SALT] ?? randomBytes(16).toString('hex')
    return { ...intent, desired: annotated(desired, { [SALT]: salt }) }
  })
  const all = new Map(salted.map(({ desired }) => [keyOf(desired, configName(desired)), desired]))
  return salted.map((intent) =>
    restarts(intent) ? { ...intent, desired: withDigests(intent, all) } : intent,
  )
}

function withDigests(
  { desired, before }: Pick<Intent, 'desired' | 'before'>,
  all: ReadonlyMap<string, KubeObject>,
): KubeObject {
  const digests = configNamesOf(desired).map((name) => {
    const config = all.get(keyOf(desired, name))
    return { name, digest: config && digestOf(desired, config) }
  })

  const result = structuredClone(desired)
  for (const path of templatePaths(desired)) {
    const live = digString(before, ...path, 'metadata', 'annotations', DIGEST)?.split(' ') ?? []
    // Config that this deploy leaves out has not changed, so its entry stays.
    const entries = digests.flatMap(({ name, digest }) =>
      digest ? `${name}=${digest}` : live.filter((entry) => entry.startsWith(`${name}=`)),
    )
    if (entries.length === 0) continue
    const template = digMap(result, ...path)
    const metadata = digMap(template, 'metadata')
    const annotations = { ...digMap(metadata, 'annotations'), [DIGEST]: entries.join(' ') }
    template.metadata = { ...metadata, annotations }
  }
  return result
}

function digestOf(workload: KubeObject, config: KubeObject): string {
  return createHmac('sha256', config.metadata.annotations?.[SALT] ?? '')
    .update(JSON.stringify(valuesRead(workload, config)))
    .digest('hex')
    .slice(0, 16)
}

function configNamesOf(workload: KubeObject): string[] {
  return [...new Set(podSpecsOf(workload).flatMap(configUses).map(nameOf))].sort()
}

function podSpecsOf(object: KubeObject): unknown[] {
  return podSpecPaths(object).map((path) => dig(object, ...path))
}

/** A custom resource may hold containers outside any pod template, with no metadata beside them. */
function templatePaths(object: KubeObject): FieldPath[] {
  return podSpecPaths(object)
    .filter((path) => path.length > 1 && path.at(-1) === 'spec')
    .map((path) => path.slice(0, -1))
}

/** Undefined stands for every key. */
function keysOf(pod: unknown, { key, path }: ConfigUse): (string | undefined)[] {
  const items = digList(pod, ...path.slice(0, -1), 'items')
  return items.length > 0 ? items.map((item) => digString(item, 'key')) : [key]
}

function nameOf({ kind, name }: ConfigUse): string {
  return `${kind}/${name}`
}

function configName(config: KubeObject): string {
  return `${groupKindOf(config)}/${config.metadata.name}`
}

/** For the config of this name in the object's namespace. */
function keyOf({ metadata }: KubeObject, name: string): string {
  return `${metadata.namespace ?? ''}/${name}`
}
