// Chooses the steps of a canary or blue-green deploy.
import { type CandidateContext, planCandidates } from '../../candidates/plan-candidates.js'
import { workloadsCalledBy } from '../../checks/step/selection.js'
import type { CheckInputs } from '../../checks/step-inputs.js'
import { type Random, randomHex } from '../../model/random.js'
import type { Plan } from '../../plan/plan.js'
import type { Settings } from '../../settings/settings.js'
import { blueGreenStrategy } from '../../strategy/blue-green.js'
import { canaryStrategy } from '../../strategy/canary.js'
import { describeSteps } from '../../strategy/describe.js'
import type { Step } from '../../strategy/step.js'

interface StepsContext extends CandidateContext, CheckInputs {
  random: Random
  settings: Pick<Settings, 'mode' | 'strategy' | 'steps' | 'promote' | 'hold'>
}

const DEFAULT_HOLD_MS = 60_000
const ID_LENGTH = 8

/** Returns undefined if the deploy is a rolling one, or if no Deployment needs a candidate. */
export async function planProgressiveSteps(
  context: StepsContext,
  plan: Plan,
): Promise<Step[] | undefined> {
  const { checks, namespace, random, reporter, settings } = context
  const { strategy, steps, promote, hold = DEFAULT_HOLD_MS } = settings
  if (strategy === 'rolling') return undefined
  const checked = new Set(checks?.checks.flatMap(workloadsCalledBy))
  const id = randomHex(random, ID_LENGTH)
  const candidates = await planCandidates(context, plan, { id, strategy, checked })
  if (!candidates) {
    reporter.notice(
      `No running Deployment needs a candidate, so this ${strategy} deploy is a rolling one.`,
    )
    return undefined
  }
  const options = { holdMs: hold, promote, releaseNamespace: namespace }
  const result =
    strategy === 'canary'
      ? canaryStrategy(candidates, { ...options, steps })
      : blueGreenStrategy(candidates, options)
  const note = {
    message: `The steps of this ${strategy} deploy`,
    detail: describeSteps(candidates, result),
  }
  if (settings.mode === 'plan') reporter.notice(note)
  else reporter.info(note)
  return result
}
