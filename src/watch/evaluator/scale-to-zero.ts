import { isDeepStrictEqual } from 'node:util'
import { type Dependency, type Health, isFault } from '../../health/core/health.js'
import { isJobFinished } from '../../health/core/status.js'
import { digNumber } from '../../model/json.js'
import { isCustomResource } from '../../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../../model/object.js'
import { type AppliedObject, hasNewGeneration } from '../core/applied-object.js'
import { type Evaluation, failedBy } from '../core/evaluation.js'

type Status = Pick<Evaluation, 'state' | 'findings' | 'pods'>

/**
 * Decides the result of a rollout that loses all its replicas. Kubernetes reports such a workload as
 * ready, although no pod has shown that the new version works.
 */
export class ScaleToZeroDetector {
  /** The workload has had replicas for this version. One that was applied with none is simply ready. */
  #hadReplicas: boolean
  #hasBeenReady = false
  /** The latest faults, which outlast the pods that had them. */
  #faulty?: Pick<Evaluation, 'findings' | 'pods'>

  constructor(applied: AppliedObject) {
    const replicas = wantedPodsOf(applied.live)
    this.#hadReplicas = replicas === 0 ? isMeantToHaveReplicas(applied) : replicas !== undefined
  }

  /** Records the latest status. Returns the result if the rollout was scaled to zero before it ended. */
  update(live: LiveObject, health: Health, status: Status, now: number): Evaluation | undefined {
    const replicas = wantedPodsOf(live, health)
    if (replicas === undefined) return undefined
    if (replicas > 0) {
      this.#record(status)
      return undefined
    }

    const message = 'scaled to zero before its new pods were verified'
    const [cause] = this.#faulty?.findings ?? []
    if (this.#faulty && cause) {
      const circumstance = 'The workload was then scaled to zero, so its rollout cannot recover.'
      return failedBy(cause, { ...this.#faulty, message }, now, circumstance)
    }
    // Later stages must not start while a Job's work is undone, so it is still waited for.
    const isJob = groupKindOf(live) === 'Job.batch'
    if (isJob || !this.#hadReplicas || this.#hasBeenReady) return undefined
    const next = 'once it has replicas again, check it with `mode: watch`.'
    return { state: 'Unverified', message, next, findings: [], pods: [], needsListAfter: -Infinity }
  }

  /** Forgets the faults that a dependency caused, because it exists by now. */
  clearMissingDependency(dependency: Dependency): void {
    if (!this.#faulty) return
    const { findings, pods } = this.#faulty
    this.#faulty = {
      findings: findings.filter(({ missing }) => !isDeepStrictEqual(missing, dependency)),
      pods,
    }
  }

  #record({ state, findings, pods }: Status): void {
    const faults = findings.filter(isFault)
    // Pods have their own watch, so they can be seen to go before the workload is seen to be scaled.
    const hasLostPods = pods.length < Math.max(1, this.#faulty?.pods.length ?? 0)
    this.#hadReplicas = true
    this.#hasBeenReady ||= state === 'Ready'
    if (state === 'Ready') this.#faulty = undefined
    else if (faults.length > 0) this.#faulty = { findings: faults, pods }
    else if (!hasLostPods) this.#faulty = undefined
  }
}

/** Whether a workload that this run has not changed should have replicas, going by its manifest. */
function isMeantToHaveReplicas(applied: AppliedObject): boolean {
  const { manifest, autoscaled, isWatchMode } = applied
  if (hasNewGeneration(applied) || autoscaled !== false) return false
  // A deploy leaves an omitted count as it finds it. `mode: watch` is asked whether the version works.
  const defaultCount = isWatchMode && !isCustomResource(manifest.object) ? 1 : 0
  return (wantedPodsOf(manifest.object) ?? defaultCount) > 0
}

/** Returns how many replicas an object asks for, or undefined if it has no count or that is unknown. */
function wantedPodsOf(object: KubeObject, health?: Health): number | undefined {
  // A DaemonSet has no count of its own. It is scaled to zero when no node matches it any longer.
  if (groupKindOf(object) === 'DaemonSet.apps') return health?.desiredPods
  if (groupKindOf(object) !== 'Job.batch') return digNumber(object, 'spec', 'replicas')
  return isJobFinished(object) ? undefined : digNumber(object, 'spec', 'parallelism')
}
