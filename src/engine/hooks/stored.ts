// Runs the hooks of a release's live revision, around an automatic rollback or a delete.
import { Journal } from '../../apply/journal.js'
import { execute } from '../../executor/executor.js'
import type { ExecutorContext } from '../../executor/steps/context.js'
import { withJobsSuspendedOnFailure } from '../../executor/suspend-jobs.js'
import { manifestOf } from '../../manifests/directives.js'
import { type HookEvent, hookOf } from '../../model/hook.js'
import { idOfObject } from '../../model/object.js'
import { type Change, locationOf } from '../../plan/plan.js'
import { createPlan } from '../../planner/create-plan.js'
import { type DesiredContext, prepareDesiredObjects } from '../../planner/desired.js'
import { type ResolveContext, resolveObjects } from '../../planner/resolve.js'
import { liveRevision } from '../../release/history.js'
import type { Release } from '../../release/release.js'
import { hookSteps, sectionFor } from '../../strategy/hooks.js'
import { finalWaitStep } from '../../strategy/stages.js'
import { type WatcherContext, withWatcher } from '../../watch/with-watcher.js'

/** The hooks get a journal and a watcher of their own. */
export type StoredHooksContext = Omit<ExecutorContext, 'journal' | 'watcher'> &
  ResolveContext &
  DesiredContext &
  WatcherContext

/** Returns the hooks that were due. A hook that fails is an error of the run, and an invalid one throws. */
export async function runStoredHooks(
  run: StoredHooksContext,
  release: Release,
  event: HookEvent,
): Promise<Change[]> {
  const revision = liveRevision(release.initialRecord)
  if (!revision?.hookEvents?.includes(event)) return []
  // Stored objects already have their namespaces, and a hook that fails is not rolled back.
  const settings = {
    ...run.settings,
    mode: 'rollback',
    createNamespace: false,
    rollback: 'never',
  } as const
  const context = { ...run, settings, provenance: { ...run.provenance, commit: revision.commit } }

  const stored = await release.store.loadRevision(run.api, revision)
  const members = event === 'post-delete' ? [] : stored.filter((object) => !hookOf(object))
  const memberIds = new Set(members.map(idOfObject))
  const manifests = stored
    .filter(
      (object) => hookOf(object)?.events.includes(event) && !memberIds.has(idOfObject(object)),
    )
    .map(manifestOf)
  const due = (await resolveObjects(context, manifests)).map((hook) => ({
    ...hook,
    hookEvent: event,
  }))
  for (const hook of due) run.reporter.emit({ type: 'resolved', ...locationOf(hook) })
  const { hooks } = await createPlan(context, await prepareDesiredObjects(context, due))

  const steps = [sectionFor(event), ...hookSteps(hooks, members), finalWaitStep(hooks)]
  await withWatcher(
    context,
    hooks,
    (watcher) => {
      const executorContext = { ...context, watcher, journal: new Journal() }
      return withJobsSuspendedOnFailure(executorContext, async () => {
        await execute(executorContext, steps)
      })
    },
    { timeoutAdvice: undefined },
  )
  return hooks
}
