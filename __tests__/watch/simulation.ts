// Simulates a deploy on a fake clock: each object's cluster state is a function of time, and it is
// evaluated twice a second.

import { readHealthRules } from '../../src/health/assess.js'
import { manifestOf } from '../../src/manifests/directives.js'
import type { LiveObject } from '../../src/model/object.js'
import { resolvedObject } from '../../src/plan/plan.js'
import { type AppliedObject, isAfterChange } from '../../src/watch/core/applied-object.js'
import { DeployActivity } from '../../src/watch/evaluator/deploy-activity.js'
import type { Evaluation } from '../../src/watch/core/evaluation.js'
import type { WatchLimits } from '../../src/watch/core/limits.js'
import type { Observation } from '../../src/watch/core/observation.js'
import { RolloutEvaluator } from '../../src/watch/evaluator/rollout-evaluator.js'
import { healthContextOf, timestampAt, type ObjectTree } from '../health/fixtures.js'
import { FakeClock } from '../support/fake-clock.js'

/** The rollout of one object in a simulated deploy. */
export interface Rollout {
  /** Returns the object, followed by its children and events, at a second of the deploy. */
  stateAt: (second: number) => ObjectTree
  /** The object before the deploy. If it is missing, the deploy created the object. */
  before?: LiveObject
  /** `kube-rollout/…` annotations, without the prefix. */
  directives?: Record<string, string>
  /** Overrides fields of the applied object. */
  overrides?: Partial<AppliedObject>
  /** Overrides fields of the observation at a second of the deploy. */
  observationAt?: (second: number) => Partial<Observation>
}

export interface SimulationOptions extends Partial<WatchLimits> {
  /** ConfigMaps and Secrets that the deploy changed. */
  changedConfig?: LiveObject[]
}

export interface RolloutResult {
  /** The state or failure reason, and the second when it was reached: `Ready at 5`, `CrashLoop at 30`. */
  summary: string
  evaluation: Evaluation
}

const STEP_MS = 500

/** Returns a function of time. Each value in `changes` applies from its second until the next one. */
export function timeline<T>(changes: Record<number, T>): (second: number) => T {
  return (second) => Object.entries(changes).findLast(([from]) => Number(from) <= second)![1]
}

export function createLimits({
  timeout = 3_600_000,
  ...limits
}: Partial<WatchLimits> = {}): WatchLimits {
  return {
    progressDeadline: 600_000,
    failureGrace: 30_000,
    settle: 'auto',
    timeout,
    endsAt: timeout,
    localTime: (timestamp) => Date.parse(timestamp) - Date.parse(timestampAt(0)),
    ...limits,
  }
}

/** Returns `object` as if the deploy had applied it at second 0. */
export function createApplied(
  object: LiveObject,
  { before, directives = {}, overrides }: Partial<Rollout> = {},
): AppliedObject {
  const { apiVersion, kind, metadata } = object
  const annotations = Object.fromEntries(
    Object.entries(directives).map(([name, value]) => [`kube-rollout/${name}`, value]),
  )
  const manifest = manifestOf({ ...object, metadata: { ...metadata, annotations } })
  const managedFields = [
    { manager: 'kube-rollout', operation: 'Apply' as const, apiVersion, time: timestampAt(0) },
  ]
  const resource = { apiVersion, kind, plural: '', namespaced: true, hasStatus: true }
  return {
    ...resolvedObject({ resource, namespace: 'shop', name: metadata.name }, manifest),
    rules: readHealthRules(manifest.object),
    live: { ...object, metadata: { ...metadata, managedFields } },
    before,
    ...overrides,
  }
}

/** Returns a complete observation of the first object in `world`. */
export function createObservation(
  world: ObjectTree,
  applied: AppliedObject,
  listedAt: number,
): Observation {
  return {
    live: world[0],
    context: healthContextOf(world, {
      before: applied.before,
      isAfterChange: (time) => isAfterChange(applied, time),
    }),
    isDeleted: false,
    listedAt,
    isComplete: true,
    canListPods: true,
  }
}

/** Evaluates the rollouts of one deploy concurrently, until all of them have a result. */
export async function simulate(
  rollouts: Rollout[],
  { changedConfig = [], ...limits }: SimulationOptions = {},
): Promise<RolloutResult[]> {
  const clock = new FakeClock()
  const activity = new DeployActivity()
  for (const object of changedConfig) activity.recordApplied(createApplied(object), 0)
  const watched = rollouts.map((rollout) => {
    const applied = createApplied(rollout.stateAt(0)[0], rollout)
    const evaluator = new RolloutEvaluator(applied, createLimits(limits), activity, 0)
    return { ...rollout, applied, evaluator, result: undefined as RolloutResult | undefined }
  })
  for (; ; await clock.advance(STEP_MS)) {
    const now = clock.now()
    const second = now / 1000
    for (const rollout of watched.filter(({ result }) => !result?.evaluation.problem)) {
      const observation = {
        ...createObservation(rollout.stateAt(second), rollout.applied, now),
        ...rollout.observationAt?.(second),
      }
      const evaluation = rollout.evaluator.evaluate(observation, now)
      const { state, problem } = evaluation
      const summary = `${problem?.reason ?? state} at ${second}`
      if (state === 'Progressing') rollout.result = undefined
      else if (state !== rollout.result?.evaluation.state) rollout.result = { summary, evaluation }
    }
    const results = watched.flatMap(({ result }) => result ?? [])
    if (results.length === rollouts.length) return results
  }
}

/** Simulates the rollouts, and returns their summaries: `CrashLoop at 31, Ready at 0`. */
export async function resultOf(
  rollouts: Rollout | Rollout[],
  options?: SimulationOptions,
): Promise<string> {
  return (await simulate([rollouts].flat(), options)).map(({ summary }) => summary).join(', ')
}
