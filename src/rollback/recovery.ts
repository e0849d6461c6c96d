// Chooses the objects to watch after a rollback's writes, and the rules that they are assessed by.
import type { ConflictPolicy } from '../apply/adoption.js'
import type { Restore, Write } from '../apply/journal.js'
import { assess, readHealthRules } from '../health/assess.js'
import { EMPTY_CONTEXT } from '../health/core/health.js'
import type { HealthRules } from '../health/custom/assess.js'
import { manifestOf } from '../manifests/directives.js'
import { isRollingWorkload } from '../model/kinds.js'
import type { ObjectSnapshot } from '../plan/plan.js'
import type { AppliedObject } from '../watch/applied-object.js'
import type { RolloutStatus } from '../watch/rollout-status.js'
import { previousBodyOf } from './previous.js'

// A version that was unhealthy before the deploy is unlikely to recover, so it gets a short deadline.
const UNHEALTHY_DEADLINE_MS = 10_000

export function wasHealthyBefore(snapshot: ObjectSnapshot): boolean {
  const { before } = snapshot
  return (
    before !== undefined &&
    assess(before, previousRulesOf(snapshot), EMPTY_CONTEXT).state !== 'Progressing'
  )
}

/** Returns a restored object in the form that the watcher takes, with its previous version's annotations. */
export function toRecoveringObject(
  policy: ConflictPolicy,
  { write, replaced, restored }: Restore,
): AppliedObject {
  const { change } = write
  const previous = previousBodyOf(policy, write, replaced)
  const { object, directives } = manifestOf({ ...previous, metadata: restored.metadata })
  const progressDeadline = wasHealthyBefore(change)
    ? directives.progressDeadline
    : UNHEALTHY_DEADLINE_MS
  const manifest = { ...change.manifest, object, directives: { ...directives, progressDeadline } }
  return {
    id: change.id,
    ref: change.ref,
    manifest,
    rules: previousRulesOf(change),
    live: restored,
    before: replaced,
  }
}

/** Returns the healthy workloads that the deploy did not change. Its config may have broken them anyway. */
export function unchangedWorkloads(
  deployStatuses: readonly RolloutStatus[],
  writes: readonly Write[],
): AppliedObject[] {
  const writtenIds = new Set(writes.map(({ change }) => change.id))
  return deployStatuses.flatMap(({ applied, live, preexisting }) => {
    const { before } = applied
    const isUnchanged =
      !writtenIds.has(applied.id) &&
      before?.metadata.uid === live.metadata.uid &&
      before.metadata.generation === live.metadata.generation
    const wasHealthy = (): boolean => !preexisting && wasHealthyBefore(applied)
    return isRollingWorkload(live) && isUnchanged && wasHealthy()
      ? { ...applied, live, before: live }
      : []
  })
}

/** Uses the previous version's own rules, or else its CRD's. The new manifest's rules may be what failed. */
function previousRulesOf({ before, rules, manifest }: ObjectSnapshot): HealthRules {
  const ownRules = before ? readHealthRules(before) : {}
  const previousRule = (name: 'readyWhen' | 'failedWhen'): string | undefined => {
    const crdRule = manifest.directives[name] === undefined ? rules[name] : undefined
    return ownRules[name] ?? crdRule
  }
  return { readyWhen: previousRule('readyWhen'), failedWhen: previousRule('failedWhen') }
}
