// An earlier version of kube-rollout sent a manifest's nulls to the server, which stored some of them as zero values:
// `limits: {cpu: null}` as a limit of 0. Removing one from a pod template would replace the pods, or
// fail for a Job, so it stays until the pods are replaced anyway.
import { dig, digList, type FieldPath, isMap } from '../../model/json.js'
import { podSpecPath } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import { findDifference } from '../../ownership/compare.js'
import { ourFields } from '../../ownership/field-managers.js'
import { extractFields } from '../../ownership/field-set.js'
import { withoutNulls } from './nulls.js'

export interface StoredNull {
  path: FieldPath
  value: string
}

/** Returns the nulls in the pod spec of `manifest` whose zero values have to stay in `live`. */
export function findStoredNulls(manifest: KubeObject, live: KubeObject): StoredNull[] {
  const path = podSpecPath(manifest)
  if (!path) return []
  const podSpec = dig(manifest, ...path)
  const options = { path, allowExtraItems: true }
  if (findDifference(withoutNulls(podSpec), dig(live, ...path), options)) return []
  return search(podSpec, dig(extractFields(live, ourFields(live)), ...path), path).filter(
    (stored) => dig(withoutNulls(manifest), ...stored.path) === undefined,
  )
}

/** Replaces the nulls with their stored values. */
export function withStoredNulls(manifest: KubeObject, nulls: readonly StoredNull[]): KubeObject {
  const copy = structuredClone(manifest)
  for (const { path, value } of nulls) {
    const parent = dig(copy, ...path.slice(0, -1))
    if (isMap(parent)) parent[String(path.at(-1))] = value
  }
  return copy
}

function search(value: unknown, applied: unknown, path: FieldPath): StoredNull[] {
  if (value === null) return applied === '0' || applied === '' ? [{ path, value: applied }] : []
  if (Array.isArray(value)) {
    return value.flatMap((item: unknown, index) => {
      const appliedItem = digList(applied).find((each) => dig(each, 'name') === dig(item, 'name'))
      return search(item, appliedItem, [...path, index])
    })
  }
  if (!isMap(value)) return []
  return Object.entries(value).flatMap(([key, child]) =>
    search(child, dig(applied, key), [...path, key]),
  )
}
