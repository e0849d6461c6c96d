import { isDeepStrictEqual } from 'node:util'
import { payloadOf } from '../ownership/managers.js'
import { isFault } from '../health/core/health.js'
import { configUses } from '../health/core/config-references.js'
import { isCustomResource, isWorkload, type Pod } from '../model/kinds.js'
import { groupKindOf, type LiveObject, type ObjectId } from '../model/object.js'
import type { AppliedObject } from './applied-object.js'
import type { Verdict } from './verdict.js'

/** What the rest of the deploy is doing, which may excuse a fault for now. */
export class Peers {
  /** When a workload that kept us waiting last became ready. */
  lastReadyAt = -Infinity
  readonly #restoredAt: number
  readonly #configs = new Map<string, number>()
  readonly #comingUp = new Set<ObjectId>()
  readonly #making = new Set<ObjectId>()
  readonly #arrivals = new Map<ObjectId, 'awaited' | 'arrived'>()

  /** `restoredAt` is when a rollback put back whatever config there was to put back. */
  constructor(restoredAt = -Infinity) {
    this.#restoredAt = restoredAt
  }

  /** A workload with no fault of its own is still coming up: the database, perhaps. */
  get comingUp(): boolean {
    return this.#comingUp.size > 0
  }

  /** A Job or custom resource with no fault of its own is at work, perhaps making a Secret. */
  get making(): boolean {
    return this.#making.size > 0
  }

  /** When this run last changed config that `subject` reads. An operator may read any. */
  reconfiguredAt(subject: LiveObject): number {
    const keys = isCustomResource(subject) ? [...this.#configs.keys()] : configKeys(subject)
    return Math.max(this.#restoredAt, ...keys.map((key) => this.#configs.get(key) ?? -Infinity))
  }

  noteApplied({ live, before }: AppliedObject, now: number): void {
    if (!['ConfigMap', 'Secret'].includes(groupKindOf(live))) return
    if (before && isDeepStrictEqual(payloadOf(before), payloadOf(live))) return
    this.#configs.set(keyOf(live, live.kind, live.metadata.name), now)
  }

  /** `complete` is whether the verdict rests on a sight of all that the object owns. */
  noteVerdict({ id, live }: AppliedObject, verdict: Verdict, complete: boolean, now: number): void {
    if (!isWorkload(live) && !isCustomResource(live)) return
    const { state, problem, findings } = verdict
    this.#comingUp.delete(id)
    this.#making.delete(id)
    if (state === 'Progressing') {
      if (complete && !this.#arrivals.has(id)) this.#arrivals.set(id, 'awaited')
      if (findings.some(isFault)) return
      this.#comingUp.add(id)
      if (live.kind === 'Job' || isCustomResource(live)) this.#making.add(id)
    } else if (!problem) {
      // Only the first time, or one that flaps would excuse the others for ever.
      if (this.#arrivals.get(id) === 'awaited') this.lastReadyAt = now
      this.#arrivals.set(id, 'arrived')
    }
  }
}

function configKeys(subject: LiveObject): string[] {
  if (subject.kind !== 'Pod') return []
  const { spec } = subject as Pod
  return [
    ...configUses(spec).map(({ kind, name }) => keyOf(subject, kind, name)),
    ...(spec?.imagePullSecrets ?? []).map(({ name = '' }) => keyOf(subject, 'Secret', name)),
  ]
}

function keyOf({ metadata }: LiveObject, kind: string, name: string): string {
  return `${metadata.namespace ?? ''}/${kind}/${name}`
}
