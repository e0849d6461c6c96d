// Keeps a run that was meant for one namespace, such as a preview, from overwriting another's objects.
import { releaseIdOf, stampedReleasesOf } from '../apply/stamps.js'
import type { Api } from '../cluster/api.js'
import type { KubeObject } from '../model/object.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { locationOf, type ObjectSnapshot } from '../plan/plan.js'
import type { Settings } from '../settings/settings.js'
import { describeHolder, findHolder, type Holder, readOtherReleases } from './other-releases.js'

interface EnvironmentContext {
  api: Api
  namespace: string
  settings: Pick<Settings, 'release' | 'overrideNamespace'>
}

/** Throws if any of the objects that the run would change is outside its namespace and held by a release elsewhere. */
export async function assertNotHeldElsewhere(
  context: EnvironmentContext,
  changed: readonly ObjectSnapshot[],
): Promise<void> {
  const { api, namespace, settings } = context
  const suspects = changed.flatMap((object) =>
    object.isOutsideNamespace && object.before ? { object, live: object.before } : [],
  )
  const releases = await readOtherReleases(
    api,
    suspects.map(({ live }) => live),
    (id) => !id.startsWith(releaseIdOf(namespace, '')),
  )
  const ownId = releaseIdOf(namespace, settings.release ?? '')
  const problems = suspects.flatMap(({ object, live }) => {
    const earlier = releasesBefore(ownId, live)
    const holder = findHolder(live, new Map([...releases].filter(([id]) => earlier.includes(id))))
    return holder ? heldElsewhereProblem(context, object, holder) : []
  })
  if (problems.length > 0) throw new ProblemError(problems)
}

/** A release that applied the object later, without changing it, must not lock out the first. */
function releasesBefore(releaseId: string, live: KubeObject): string[] {
  const releases = stampedReleasesOf(live)
  return releases.includes(releaseId) ? releases.slice(0, releases.indexOf(releaseId)) : releases
}

function heldElsewhereProblem(
  { namespace, settings }: EnvironmentContext,
  object: ObjectSnapshot,
  holder: Holder,
): Problem {
  const isShared = settings.overrideNamespace && !object.ref.namespace
  return {
    ...locationOf(object, ['metadata', isShared ? 'name' : 'namespace']),
    reason: 'InvalidInput',
    message: `a run for namespace ${namespace} would change it, but ${describeHolder(holder)}`,
    next: isShared
      ? 'override-namespace cannot move a cluster-scoped object. Give it a name of its own in each environment, or leave it out.'
      : `set override-namespace to put the objects in ${namespace}, or set namespace to that of the release that you mean to change.`,
  }
}
