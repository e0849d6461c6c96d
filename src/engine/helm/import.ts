// Works out what a takeover adds to the release record. It writes nothing: `Release.begin` stores it.
import { toObjectRef } from '../../cluster/api.js'
import { Reporter } from '../../events/reporter.js'
import { manifestOf } from '../../manifests/directives.js'
import type { Clock } from '../../model/clock.js'
import { hookEventsOf, hookOf } from '../../model/hook.js'
import type { KubeObject } from '../../model/object.js'
import { randomHex } from '../../model/random.js'
import { pluralize } from '../../model/text.js'
import type { ResolvedObject } from '../../plan/plan.js'
import { type ResolveContext, resolveObjects } from '../../planner/resolve.js'
import {
  decodeHelmRevision,
  type HelmHistory,
  type HelmRevision,
} from '../../release/helm-history.js'
import {
  digestOfHelmRevision,
  hasNewerHelmRevision,
  type HelmImport,
  isAtHelmRevision,
} from '../../release/helm-import.js'
import { nextRevisionNumber } from '../../release/history.js'
import { countParts, ReleaseStore } from '../../release/store.js'

interface ImportContext extends ResolveContext {
  clock: Clock
}

/** Returns undefined if kube-rollout has deployed the release since Helm did, so that Helm's record is outdated. */
export async function prepareHelmImport(
  context: ImportContext,
  history: HelmHistory,
): Promise<HelmImport | undefined> {
  const { api, reporter, settings } = context
  const { namespace, name, revisions, latest, deployed } = history
  const report = (detail: string): void => {
    const verb = settings.mode === 'plan' ? 'Would take' : 'Taking'
    reporter.notice({ message: `${verb} over Helm release ${name}`, detail })
  }
  const store = new ReleaseStore(namespace, name)
  const record = await store.read(api)
  const isNewer = await hasNewerHelmRevision(api, store, history)
  if (!isNewer && !isAtHelmRevision(record)) {
    report("Helm's revisions are not imported, because kube-rollout has deployed a later one.")
    return undefined
  }

  // A failed upgrade may have created objects too.
  const applied = revisions.filter(
    (revision) =>
      revision === deployed ||
      (revision.status === 'failed' && revision.number > (deployed?.number ?? 0)),
  )
  const objects = await resolveRendered(
    context,
    applied.flatMap((revision) => decodeHelmRevision(revision).objects),
  )
  const members = new Map(objects.map(({ id, ref }) => [id, toObjectRef(ref)]))
  const revision =
    deployed && isNewer
      ? await toRevision(context, deployed, nextRevisionNumber(record))
      : undefined

  const hasFailed = latest !== deployed
  const number = revision?.entry.number ?? record.live
  report(
    [
      `It has ${pluralize(members.size, 'object')}.`,
      hasFailed && `Its latest revision, ${latest.number}, failed.`,
      deployed
        ? `Helm's revision ${deployed.number} is kept as revision ${number ?? ''}, to roll back to.`
        : 'None of its revisions succeeded, so there is none to roll back to.',
    ]
      .filter(Boolean)
      .join(' '),
  )
  return { members: [...members.values()], revision, hasFailed }
}

async function toRevision(
  context: ImportContext,
  helm: HelmRevision,
  number: number,
): Promise<HelmImport['revision']> {
  const rendered = decodeHelmRevision(helm)
  const [members, hooks] = await Promise.all([
    resolveRendered(context, rendered.objects),
    // Tests are hooks too, but they never run.
    resolveRendered(
      context,
      rendered.hooks.filter((hook) => hookOf(hook)?.events.length),
    ),
  ])
  // Helm applies each copy of an object that a chart renders twice, so the last one counts.
  const objects = [members, hooks].flatMap((list) => [
    ...new Map(list.map(({ id, manifest }) => [id, manifest.object])).values(),
  ])
  const entry = {
    number,
    id: `${number}-${randomHex(context.random, 8)}`,
    parts: await countParts(objects),
    digest: digestOfHelmRevision(helm),
    time: helm.secret.metadata.creationTimestamp ?? context.clock.date().toISOString(),
    hookEvents: hookEventsOf(objects),
    helmRevision: helm.number,
  }
  return { entry, objects }
}

/**
 * The cluster may have been upgraded since Helm rendered these. An object whose API version is gone
 * gets the current one, and an object whose kind is gone no longer exists.
 */
async function resolveRendered(
  context: ImportContext,
  objects: readonly KubeObject[],
): Promise<ResolvedObject[]> {
  const stored = {
    ...context,
    // These are not the run's own objects, so they must not appear in its report.
    reporter: new Reporter(context.reporter.redactor, () => undefined),
    settings: { ...context.settings, mode: 'rollback', createNamespace: false } as const,
  }
  const resolved = await Promise.all(
    objects.map(async (object) => {
      const resource = await context.discovery.findInAnyVersion(object.apiVersion, object.kind)
      if (!resource) return []
      return resolveObjects(stored, [manifestOf({ ...object, apiVersion: resource.apiVersion })])
    }),
  )
  return resolved.flat()
}
