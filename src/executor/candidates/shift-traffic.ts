import { type Api, toObjectRef } from '../../cluster/api.js'
import type { TrafficShare } from '../../events/event.js'
import type { Reporter } from '../../events/reporter.js'
import { digNumber } from '../../model/json.js'
import { describeObject } from '../../model/object.js'
import { pluralize } from '../../model/text.js'
import { type Candidate, shareOfPods, sharesByPodCount } from '../../plan/candidate.js'
import type { ShiftTrafficStep } from '../../strategy/candidate-steps.js'
import { narrowServices, setRouteShares } from './traffic.js'

export async function shiftTraffic(
  { api, reporter }: { api: Api; reporter: Reporter },
  { set, percent, step, stepCount }: ShiftTrafficStep,
): Promise<void> {
  await Promise.all([
    setRouteShares(api, set, percent),
    ...set.candidates
      .filter(({ traffic }) => traffic !== 'route')
      .map((each) =>
        narrowServices(api, each, each.traffic === 'switch' ? { candidate: each.ref.name } : {}),
      ),
  ])
  const shares = await Promise.all(set.candidates.map((each) => readShare(api, each, percent)))
  const message = `Step ${step} of ${stepCount}: ${shares.map(describeShare).join('; ')}`
  const note = { message }
  reporter.emit({ type: 'traffic-shifted', note, step, stepCount, requested: percent, shares })
}

/** The counts are read again, because an autoscaler may have scaled the stable Deployment. */
async function readShare(api: Api, candidate: Candidate, requested: number): Promise<TrafficShare> {
  const [pods = 0, stablePods = 0] = await Promise.all(
    [candidate.ref, candidate.stable].map(async (ref) =>
      digNumber(await api.get(ref), 'status', 'readyReplicas'),
    ),
  )
  const percent = sharesByPodCount(candidate) ? shareOfPods(pods, stablePods) : requested
  return { object: toObjectRef(candidate.stable), percent, pods, stablePods }
}

function describeShare({ object, percent, pods, stablePods }: TrafficShare): string {
  return `the new version of ${describeObject(object)} has ${percent}% of the traffic, on ${pluralize(pods, 'pod')} beside ${stablePods} stable`
}
