// The two versions of an object that a planned change is compared by.
import { isDeepStrictEqual } from 'node:util'
import { appliedBodyOf } from '../../apply/applied-body.js'
import { dig } from '../../model/json.js'
import { isRollingWorkload } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import { ourFields } from '../../ownership/field-managers.js'
import type { Change } from '../../plan/plan.js'

/** Without a preview, the live object is reduced to our fields, or all its defaults would show as removed. */
export function beforeAndAfter({
  before,
  preview,
  desired,
}: Change): [KubeObject | undefined, KubeObject] {
  if (!before) return [undefined, desired]
  return preview ? [before, preview] : [appliedFieldsOf(before), desired]
}

/** Returns only the fields that kube-rollout applied, or the whole object if it never applied it. */
export function appliedFieldsOf(live: KubeObject): KubeObject {
  if (Object.keys(ourFields(live)).length === 0) return live
  const body = appliedBodyOf(live)
  return { ...body, metadata: { ...body.metadata, namespace: live.metadata.namespace } }
}

export function wouldReplacePods(change: Change): boolean {
  if (!change.before || !isRollingWorkload(change.desired)) return false
  if (change.action === 'Recreated') return true
  const [oldSpec, newSpec] = beforeAndAfter(change).map((object) => dig(object, 'spec'))
  const keepsPods =
    dig(newSpec, 'paused') === true || dig(newSpec, 'updateStrategy', 'type') === 'OnDelete'
  return !keepsPods && !isDeepStrictEqual(dig(oldSpec, 'template'), dig(newSpec, 'template'))
}
