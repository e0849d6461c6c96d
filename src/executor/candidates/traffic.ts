// The writes to Services and routes. Each reads the live object first, so repeating one changes nothing.
import { isDeepStrictEqual } from 'node:util'
import { preconditionsOf } from '../../apply/write.js'
import { rulesWithShare } from '../../candidates/routes.js'
import { type Narrowing, narrowingOf, selectorPatchOf } from '../../candidates/services.js'
import type { Api, ResourceRef } from '../../cluster/api.js'
import { hasCode } from '../../cluster/api-error.js'
import { retryOnConflict } from '../../cluster/conflict-retry.js'
import { digList } from '../../model/json.js'
import type { LiveObject } from '../../model/object.js'
import { type Candidate, type CandidateSet, idOfRef } from '../../plan/candidate.js'

const MAX_ATTEMPTS = 8

/** Sends `percent` of each route's requests to the candidates. Returns whether that took a write. */
export async function setRouteShares(
  api: Api,
  { candidates }: CandidateSet,
  percent: number,
): Promise<boolean> {
  const backends = candidates.flatMap((candidate) => candidate.backends)
  // Several candidates can be behind one route.
  const routes = new Map(
    candidates.flatMap((each) => each.routes).map((route) => [idOfRef(route.ref), route]),
  )
  const results = await Promise.all(
    [...routes.values()].map(({ ref, originalBackends }) =>
      patchLive(api, ref, (route) => {
        const rules = rulesWithShare(route, originalBackends, backends, percent)
        return isDeepStrictEqual(rules, digList(route, 'spec', 'rules'))
          ? undefined
          : { spec: { rules } }
      }),
    ),
  )
  return results.includes(true)
}

/** Changes which pods the candidate's Services select, for those whose present state satisfies `when`. */
export async function narrowServices(
  api: Api,
  { services }: Candidate,
  target: Narrowing,
  when: (current: Narrowing) => boolean = () => true,
): Promise<void> {
  await Promise.all(
    services.map((ref) =>
      patchLive(api, ref, (service) => {
        const current = narrowingOf(service)
        const isDone = current.hash === target.hash && current.candidate === target.candidate
        return isDone || !when(current) ? undefined : selectorPatchOf(target)
      }),
    ),
  )
}

/** Gives Services and routes their own values back. The candidates then serve beside the stable pods. */
export async function restoreTraffic({ api }: { api: Api }, set: CandidateSet): Promise<void> {
  await Promise.all([
    ...set.candidates.map((candidate) => narrowServices(api, candidate, {})),
    setRouteShares(api, set, 0),
  ])
}

/** Returns false if the object is gone, or if `patchOf` finds nothing to change. */
function patchLive(
  api: Api,
  ref: ResourceRef,
  patchOf: (live: LiveObject) => object | undefined,
): Promise<boolean> {
  let hasTried = false
  const attempt = async (): Promise<boolean> => {
    const live = await api.get(ref)
    const patch = live && patchOf(live)
    // An earlier attempt whose response was lost may be why nothing is left to change.
    if (!patch) return hasTried
    hasTried = true
    await api.patch(ref, { ...patch, metadata: preconditionsOf(live) })
    return true
  }
  return retryOnConflict(attempt, {
    maxAttempts: MAX_ATTEMPTS,
    shouldRetry: (error) => hasCode(error, 404, 409),
  })
}
