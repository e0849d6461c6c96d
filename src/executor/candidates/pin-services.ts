// Pins Services to the stable pods' hash, and undoes that if someone starts to replace those pods.
import { isDeepStrictEqual } from 'node:util'
import { findStableHash, narrowingOf } from '../../candidates/services.js'
import { toObjectRef } from '../../cluster/api.js'
import { formatDuration } from '../../model/duration.js'
import { dig } from '../../model/json.js'
import { type Problem, ProblemError } from '../../model/problem.js'
import { type Candidate, idOfRef } from '../../plan/candidate.js'
import type { ExecutorContext } from '../steps/context.js'
import { narrowServices } from './traffic.js'

type PinContext = Pick<ExecutorContext, 'api' | 'clock' | 'reporter' | 'settings' | 'watcher'>

const POLL_MS = 1000

/** First waits, for at most `failure-grace`, for an earlier rollout of the stable Deployment to end. */
export async function pinServices(context: PinContext, candidate: Candidate): Promise<void> {
  const { api, clock, settings } = context
  const deadline = clock.now() + settings.failureGrace
  for (;;) {
    const template = await readStableTemplate(context, candidate)
    const hash = await findStableHash(api, candidate.stable)
    if (hash) {
      await narrowServices(api, candidate, { hash })
      // It ends with the run at the latest. If it fails, the withdrawal still unpins the Services.
      unpinOnRollout(context, candidate, template, hash).catch(() => undefined)
      return
    }
    if (clock.now() >= deadline) break
    await clock.sleep(POLL_MS, api.signal)
  }
  throw new ProblemError({
    object: toObjectRef(candidate.stable),
    reason: 'ProgressDeadlineExceeded',
    message: `its previous rollout has not finished after ${formatDuration(settings.failureGrace)}, so there is no single stable version`,
    next: 'deploy once with strategy rolling, or go back with `mode: rollback`.',
  })
}

/** After a `kubectl rollout restart`, for example, a pinned Service would be left with no endpoints. */
async function unpinOnRollout(
  context: PinContext,
  candidate: Candidate,
  template: unknown,
  hash: string,
): Promise<void> {
  const { api, clock, reporter, watcher } = context
  let current = template
  while (isDeepStrictEqual(current, template)) {
    await clock.sleep(POLL_MS, api.signal)
    current = await readStableTemplate(context, candidate).catch(() => template)
  }
  // This run's own promotion changes the template too, but only once no Service is pinned.
  const services = await Promise.all(candidate.services.map((ref) => api.get(ref)))
  if (!services.some((service) => service && narrowingOf(service).hash === hash)) return

  await narrowServices(api, candidate, {})
  const problem: Problem = {
    object: toObjectRef(candidate.stable),
    reason: 'Superseded',
    message: 'someone else changed its pod template while the candidate was running',
    next: 'let that rollout finish, and deploy again.',
  }
  const id = idOfRef(candidate.ref)
  // Failing the candidate ends the step that is waiting for it or holding it.
  if (watcher.isWatching(id)) watcher.fail(id, problem)
  else reporter.error(problem, { state: 'Failed' })
}

async function readStableTemplate({ api }: PinContext, { stable }: Candidate): Promise<unknown> {
  return dig(await api.get(stable), 'spec', 'template')
}
