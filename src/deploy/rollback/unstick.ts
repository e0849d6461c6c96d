import { PODS } from '../../cluster/resource.js'
import { revisionOf } from '../../health/kinds/stateful-set.js'
import { hasUnobservedGeneration, isConditionTrue } from '../../health/core/status.js'
import { digString } from '../../model/json.js'
import type { Pod } from '../../model/kinds.js'
import { describeObject, objectRefOf } from '../../model/object.js'
import type { RolloutStatus } from '../../watch/follower.js'
import type { Session } from '../session.js'

/**
 * A StatefulSet waits for its unready pod even after the template has been put back. This deletes
 * each such pod of the abandoned revision, and no other.
 */
export class Unsticker {
  /** The pods that could not be deleted, by their StatefulSet. */
  readonly stuck = new Map<RolloutStatus['applied'], { pod: Pod; error: unknown }>()
  readonly #session: Session
  readonly #seen = new Set<string>()

  constructor(session: Session) {
    this.#session = session
  }

  /** `applied.before` is the StatefulSet as the failed deploy left it. */
  look({ applied, live, findings }: RolloutStatus): void {
    if (live.kind !== 'StatefulSet' || hasUnobservedGeneration(live)) return
    // The answer to our write has the last status of the abandoned version, which `before` may not.
    const abandoned = [applied.before, applied.live]
      .flatMap((set) => updateRevisionOf(set) ?? [])
      .filter((revision) => revision !== updateRevisionOf(live))
    for (const { subject: pod } of findings) {
      const blocks = abandoned.includes(revisionOf(pod) ?? '') && !isConditionTrue(pod, 'Ready')
      if (pod.kind === 'Pod' && blocks) this.#delete(applied, pod)
    }
  }

  #delete(set: RolloutStatus['applied'], pod: Pod): void {
    const { api, reporter } = this.#session
    const { uid, name, namespace = '' } = pod.metadata
    if (this.#seen.has(uid)) return
    this.#seen.add(uid)
    const done = `Deleted ${describeObject(objectRefOf(pod))}, whose abandoned revision would have kept its StatefulSet stuck`
    api.delete({ resource: PODS, namespace, name }, uid).then(
      () => reporter.info(done),
      (error: unknown) => this.stuck.set(set, { pod, error }),
    )
  }
}

function updateRevisionOf(set: unknown): string | undefined {
  return digString(set, 'status', 'updateRevision')
}
