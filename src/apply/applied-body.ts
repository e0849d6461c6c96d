import type { KubeObject } from '../model/object.js'
import { ourFields } from '../ownership/field-managers.js'
import { extractFields } from '../ownership/field-set.js'

/** Returns the fields that kube-rollout has applied and still owns. Applying them again changes nothing. */
export function appliedBodyOf(live: KubeObject): KubeObject {
  const { apiVersion, kind, metadata } = live
  const fields = extractFields(live, { '.': {}, ...ourFields(live) }) as Partial<KubeObject>
  return { ...fields, apiVersion, kind, metadata: { ...fields.metadata, name: metadata.name } }
}
