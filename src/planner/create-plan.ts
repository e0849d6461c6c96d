// The last step of planning: dry-runs every object. If any is invalid, there is no plan, and so
// nothing is written.
import pRetry from 'p-retry'
import { explainRejection } from '../apply/rejection.js'
import { serverWarningHandler } from '../apply/server-warnings.js'
import { ApiError } from '../cluster/api-error.js'
import { toProblems } from '../cluster/problems.js'
import type { Reporter } from '../events/reporter.js'
import type { Clock } from '../model/clock.js'
import { CRD } from '../model/kinds.js'
import { groupKindOfId, objectIdOf } from '../model/object.js'
import {
  type Change,
  type DesiredObject,
  idsOf,
  type Plan,
  planOf,
  type ResolvedObject,
} from '../plan/plan.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { dryRun, type DryRunContext } from './dry-run.js'
import { type PrerequisiteFinder, prerequisiteFinder } from './prerequisites.js'

export interface PlanContext extends DryRunContext {
  clock: Clock
  reporter: Reporter
  /** The default namespace, for objects that do not specify one. */
  namespace: string
}

// A changed CRD stays Established, so nothing signals when its new schema takes effect.
const SCHEMA_DELAY_MS = 5000
const SCHEMA_POLL_MS = 250

/** Returns what applying the objects would do. Throws a problem for each object that the server rejects. */
export async function createPlan(
  context: PlanContext,
  objects: readonly DesiredObject[],
): Promise<Plan> {
  return planOf(await dryRunAll(context, objects, objects))
}

/**
 * Dry-runs changes whose dry run was deferred, now that their prerequisites have been applied.
 * `pending` are the objects that have not been applied yet.
 */
export async function dryRunDeferred(
  context: PlanContext,
  deferred: readonly Change[],
  pending: readonly ResolvedObject[],
): Promise<Change[]> {
  const { api, clock } = context
  const objects = await Promise.all(
    deferred.map(async ({ prerequisites, ...object }) => {
      // The snapshot misses an existing object if its CRD did not serve this version yet.
      const mayExist = !object.before && object.ref.resource.definedInDeploy
      return mayExist ? { ...object, before: await api.get(object.ref) } : object
    }),
  )
  const awaitingSchema = new Set(
    idsOf(
      deferred.filter(({ prerequisites }) =>
        prerequisites?.some((id) => groupKindOfId(id) === CRD),
      ),
    ),
  )
  const mayBeOldSchema = ({ reason, object }: Problem): boolean =>
    reason === 'InvalidManifest' && object !== undefined && awaitingSchema.has(objectIdOf(object))
  const deadline = clock.now() + SCHEMA_DELAY_MS

  return pRetry(() => dryRunAll(context, objects, pending), {
    retries: Infinity,
    // p-retry's own delay cannot use the injected clock.
    minTimeout: 0,
    async shouldRetry({ error }) {
      if (!toProblems(error).every(mayBeOldSchema) || clock.now() >= deadline) return false
      await clock.sleep(SCHEMA_POLL_MS, api.signal)
      return true
    },
  })
}

async function dryRunAll(
  context: PlanContext,
  objects: readonly DesiredObject[],
  pending: readonly ResolvedObject[],
): Promise<Change[]> {
  const findPrerequisites = prerequisiteFinder(pending)
  const firstResults = await Promise.all(
    objects.map((object) => dryRunOrDefer(context, object, findPrerequisites)),
  )

  // An object that will not be written cannot fix another's rejection. If that leaves a deferred
  // object with no prerequisite, its rejection is final.
  const notWritten = new Set(
    idsOf(firstResults.filter(isChange).filter(({ needsWrite }) => !needsWrite)),
  )
  const results = await Promise.all(
    firstResults.map(async (result) => {
      if (!isChange(result) || !result.prerequisites) return result
      const { prerequisites, ...object } = result
      const remaining = prerequisites.filter((id) => !notWritten.has(id))
      return remaining.length > 0
        ? { ...object, prerequisites: remaining }
        : dryRunOrDefer(context, object, () => [])
    }),
  )
  const problems = results.filter((result) => 'reason' in result)
  if (problems.length > 0) throw new ProblemError(problems)
  return results.filter(isChange)
}

/** Defers an object if the server rejects it for a reason that another pending object may fix. */
async function dryRunOrDefer(
  context: PlanContext,
  object: DesiredObject,
  findPrerequisites: PrerequisiteFinder,
): Promise<Change | Problem> {
  try {
    return await dryRun(context, object, {
      expects: (error) => findPrerequisites(error, object).length > 0,
      onWarning: serverWarningHandler(context.reporter, object),
    })
  } catch (error) {
    if (error instanceof ApiError) {
      // A failed read says nothing about whether the object is valid.
      if (error.isRead) throw error
      const action = object.before ? 'Configured' : 'Created'
      const unvalidated: Change = { ...object, action, needsWrite: true, takeovers: [] }
      const prerequisites = idsOf(findPrerequisites(error, object))
      if (prerequisites.length > 0) return { ...unvalidated, prerequisites }
      if (error.message.includes('does not support dry run')) return unvalidated
    }
    return explainRejection(error, object, context.namespace)
  }
}

function isChange(result: Change | Problem): result is Change {
  return 'action' in result
}
