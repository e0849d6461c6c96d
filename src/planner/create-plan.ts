// The last step of planning: dry-runs every object. If any is invalid, there is no plan, and so
// nothing is written.
import pRetry from 'p-retry'
import { explainRejection, withEachNamespaceOnce } from '../apply/rejection.js'
import { serverWarningHandler } from '../apply/server-warnings.js'
import { ApiError } from '../cluster/api-error.js'
import { toProblems } from '../cluster/problems.js'
import type { Reporter } from '../events/reporter.js'
import type { Clock } from '../model/clock.js'
import { CRD } from '../model/kinds.js'
import { groupKindOfId, type ObjectId, objectIdOf } from '../model/object.js'
import {
  type Change,
  type DesiredObject,
  idsOf,
  type ObjectSnapshot,
  type Plan,
  planOf,
} from '../plan/plan.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { dryRun } from './dry-run/dry-run.js'
import type { DryRunContext } from './dry-run/requests.js'
import { withFieldSuggestion } from './schema/field-suggestion.js'
import { type PrerequisiteFinder, prerequisiteFinder } from './dry-run/prerequisites.js'
import { createSchemaReader, type SchemaReader } from './schema/reader.js'

export interface PlanContext extends DryRunContext {
  clock: Clock
  reporter: Reporter
  /** The default namespace, for objects that do not specify one. */
  namespace: string
}

// The server reads schemas, policies and storage classes from caches, and nothing signals when a
// change to one has taken effect.
const CACHE_DELAY_MS = 5000
const CACHE_POLL_MS = 250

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
  pending: readonly ObjectSnapshot[],
): Promise<Change[]> {
  const { api, clock } = context
  const objects = await Promise.all(
    deferred.map(async ({ prerequisites, ...object }) => {
      // The snapshot misses an existing object if its CRD did not serve this version yet.
      const mayExist = !object.before && object.ref.resource.definedInDeploy
      return mayExist ? { ...object, before: await api.get(object.ref) } : object
    }),
  )
  const prerequisitesById = new Map(
    deferred.map(({ id, prerequisites = [] }) => [id, prerequisites]),
  )
  const mayBeOutdated = ({ reason, object }: Problem): boolean => {
    const kinds = (object && prerequisitesById.get(objectIdOf(object)))?.map(groupKindOfId) ?? []
    if (reason === 'InvalidManifest') return kinds.includes(CRD)
    if (reason === 'Forbidden') return kinds.includes('StorageClass.storage.k8s.io')
    return reason === 'AdmissionDenied'
  }
  const deadline = clock.now() + CACHE_DELAY_MS

  return pRetry(() => dryRunAll(context, objects, pending), {
    retries: Infinity,
    // p-retry's own delay cannot use the injected clock.
    minTimeout: 0,
    async shouldRetry({ error }) {
      if (!toProblems(error).every(mayBeOutdated) || clock.now() >= deadline) return false
      await clock.sleep(CACHE_POLL_MS, api.signal)
      return true
    },
  })
}

async function dryRunAll(
  context: PlanContext,
  objects: readonly DesiredObject[],
  pending: readonly ObjectSnapshot[],
): Promise<Change[]> {
  const findPrerequisites = prerequisiteFinder(pending)
  const schemas = createSchemaReader(context.api, pending)
  const firstResults = await Promise.all(
    objects.map((object) => dryRunOrDefer(context, object, findPrerequisites, schemas)),
  )

  // An object cannot fix another's rejection if it will not be written, or if it waits for that other
  // one. If that leaves a deferred object with no prerequisite, its rejection is final.
  const changes = new Map(firstResults.filter(isChange).map((change) => [change.id, change]))
  const results = await Promise.all(
    firstResults.map(async (result) => {
      if (!isChange(result) || !result.prerequisites) return result
      const { prerequisites, ...object } = result
      const remaining = prerequisites.filter(
        (id) => changes.get(id)?.needsWrite !== false && !waitsFor(changes, id, object.id),
      )
      return remaining.length > 0
        ? { ...object, prerequisites: remaining }
        : dryRunOrDefer(context, object, () => [], schemas)
    }),
  )
  const problems = results.filter((result) => 'reason' in result)
  if (problems.length > 0) throw new ProblemError(withEachNamespaceOnce(problems))
  return results.filter(isChange)
}

/** Whether `target` is `id`, or a direct or indirect prerequisite of it. */
function waitsFor(changes: ReadonlyMap<ObjectId, Change>, id: ObjectId, target: ObjectId): boolean {
  const reached = new Set([id])
  for (const each of reached) {
    for (const prerequisite of changes.get(each)?.prerequisites ?? []) reached.add(prerequisite)
  }
  return reached.has(target)
}

/** Defers an object if the server rejects it for a reason that another pending object may fix. */
async function dryRunOrDefer(
  context: PlanContext,
  object: DesiredObject,
  findPrerequisites: PrerequisiteFinder,
  schemas: SchemaReader,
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
      const unvalidated: Change = { ...object, action, needsWrite: true, warnings: [] }
      const prerequisites = idsOf(findPrerequisites(error, object))
      if (prerequisites.length > 0) return { ...unvalidated, prerequisites }
      if (error.message.includes('does not support dry run')) return unvalidated
    }
    const problem = explainRejection(error, object, context.namespace)
    return withFieldSuggestion(schemas, problem, { error, object })
  }
}

function isChange(result: Change | Problem): result is Change {
  return 'action' in result
}
