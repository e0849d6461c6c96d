import { isDeepStrictEqual } from 'node:util'
import { findConfigReferences } from '../../health/core/config-references.js'
import { isFault } from '../../health/core/health.js'
import { isCustomResource, isWorkload, type Pod } from '../../model/kinds.js'
import { groupKindOf, type LiveObject, type ObjectId } from '../../model/object.js'
import { payloadOf } from '../../ownership/field-managers.js'
import type { AppliedObject } from '../core/applied-object.js'
import type { Evaluation } from '../core/evaluation.js'

/**
 * Records what all the objects of a deploy are doing, because one object can fix another's fault:
 * a database becomes ready, a Job creates a Secret, or a ConfigMap is corrected. `FaultHistory` uses
 * this to postpone a failure.
 */
export class DeployActivity {
  /** The last time that a workload or custom resource that had to be waited for became ready. */
  lastBecameReadyAt = -Infinity
  readonly #configRestoredAt: number
  /** When this run changed each ConfigMap and Secret, by `configKey`. */
  readonly #configChangeTimes = new Map<string, number>()
  readonly #progressing = new Set<ObjectId>()
  readonly #progressingJobsAndCustomResources = new Set<ObjectId>()
  readonly #startupStates = new Map<ObjectId, 'waiting' | 'finished'>()

  /** In a rollback, pass `configRestoredAt`. All configuration then counts as changed at that time. */
  constructor(configRestoredAt = -Infinity) {
    this.#configRestoredAt = configRestoredAt
  }

  /**
   * Whether a workload or custom resource, such as a database, is still starting. Objects with a
   * fault do not count, so that two failing objects never wait for each other.
   */
  get hasProgressingObject(): boolean {
    return this.#progressing.size > 0
  }

  /** Whether a Job or custom resource without a fault is progressing. It may be creating a Secret. */
  get hasProgressingJobOrCustomResource(): boolean {
    return this.#progressingJobsAndCustomResources.size > 0
  }

  /**
   * Returns when this run last changed a ConfigMap or Secret that `object` uses, or -Infinity. A custom
   * resource is assumed to use all of them, because its operator can read any.
   */
  configChangedAt(object: LiveObject): number {
    const times = this.#configChangeTimes
    const keys = isCustomResource(object) ? [...times.keys()] : configKeysUsedBy(object)
    return Math.max(this.#configRestoredAt, ...keys.map((key) => times.get(key) ?? -Infinity))
  }

  /** Records the time if the applied object is a new or changed ConfigMap or Secret. */
  recordApplied({ live, before }: AppliedObject, now: number): void {
    if (!['ConfigMap', 'Secret'].includes(groupKindOf(live))) return
    if (before && isDeepStrictEqual(payloadOf(before), payloadOf(live))) return
    this.#configChangeTimes.set(configKey(live, live.kind, live.metadata.name), now)
  }

  /** Call this before evaluating an object, so that it does not wait for itself. */
  forgetEvaluation(id: ObjectId): void {
    this.#progressing.delete(id)
    this.#progressingJobsAndCustomResources.delete(id)
  }

  /** `isComplete` is whether the object and all its children had been listed when it was evaluated. */
  recordEvaluation(
    { id, live }: AppliedObject,
    { state, problem, findings }: Evaluation,
    isComplete: boolean,
    now: number,
  ): void {
    if (!isWorkload(live) && !isCustomResource(live)) return
    if (state === 'Progressing') {
      // Before its lists arrive, an object that was ready all along can appear to be progressing.
      if (isComplete && !this.#startupStates.has(id)) this.#startupStates.set(id, 'waiting')
      if (findings.some(isFault)) return
      this.#progressing.add(id)
      if (live.kind === 'Job' || isCustomResource(live)) {
        this.#progressingJobsAndCustomResources.add(id)
      }
    } else if (!problem) {
      // Only the first time counts. Otherwise, a flapping object would postpone failures forever.
      if (this.#startupStates.get(id) === 'waiting') this.lastBecameReadyAt = now
      this.#startupStates.set(id, 'finished')
    }
  }
}

function configKeysUsedBy(object: LiveObject): string[] {
  if (object.kind !== 'Pod') return []
  const { spec } = object as Pod
  return [
    ...findConfigReferences(spec).map(({ kind, name }) => configKey(object, kind, name)),
    ...(spec?.imagePullSecrets ?? []).map(({ name = '' }) => configKey(object, 'Secret', name)),
  ]
}

/** Identifies a ConfigMap or Secret in the same namespace as `object`. */
function configKey(object: LiveObject, kind: string, name: string): string {
  return `${object.metadata.namespace ?? ''}/${kind}/${name}`
}
