// The inputs of canary and blue-green deploys.
import { isDeepStrictEqual } from 'node:util'
import { InvalidValue, type ValueFormat } from './formats.js'
import type { GivenInputs, InputMistakes } from './rule.js'
import type { Settings } from './settings.js'

export const DEFAULT_STEPS = '10%, 50%'

/** Rising percentages. A final 100% is dropped, because that step is the promotion. */
export const trafficShares: ValueFormat<readonly number[]> = {
  syntax: 'PERCENTAGES',
  parse(text) {
    // Users write YAML's list syntax inside the string: comments, dashes, brackets and quotes.
    const shares = text
      .replaceAll(/#.*|^[ \t]*- |[[\]"']/gm, '')
      .split(/[,\r\n]/)
      .map((item) => item.trim())
      .filter(Boolean)
      .map((item) => Number(/^(\d{1,3}) ?%?$/.exec(item)?.[1]))
    if (!shares.every((share) => share >= 1 && share <= 100)) {
      return new InvalidValue(
        'is not a list of whole percentages from 1% to 100%',
        `separate them with commas or lines, such as ${DEFAULT_STEPS}.`,
      )
    }
    if (shares.some((share, index) => share <= (shares[index - 1] ?? 0))) {
      return new InvalidValue(
        'does not rise',
        `give each step a larger share than the one before it, such as ${DEFAULT_STEPS}.`,
      )
    }
    const steps = shares.filter((share) => share < 100)
    if (steps.length > 0) return steps
    return new InvalidValue(
      'has no step below 100%',
      'add a smaller share, or set strategy to blue-green to move all traffic at once.',
    )
  },
}

/** Refuses a deploy that would be less careful than its inputs suggest. */
export function* checkStrategyInputs(
  { mode, strategy, steps, promote }: Partial<Settings>,
  given: GivenInputs,
): InputMistakes {
  if (!strategy || (mode !== 'deploy' && mode !== 'plan')) return
  if (strategy !== 'rolling' && !given.has('release')) {
    yield {
      message: `release: required for strategy ${strategy}`,
      next: 'set release to a name for this set of manifests. Its record lets a later run promote or remove the candidate.',
    }
  }
  if (strategy === 'rolling' && promote === 'manual') {
    yield {
      message: 'promote: manual needs a candidate, and a rolling deploy has none',
      next: 'set strategy to canary or blue-green, or leave promote out.',
    }
  }
  // The runner fills in defaults, so `given` cannot tell whether the user wrote this input.
  const hasOwnSteps = steps && !isDeepStrictEqual(steps, trafficShares.parse(DEFAULT_STEPS))
  if (strategy !== 'canary' && hasOwnSteps) {
    yield {
      message: `steps: only a canary has steps, and the strategy is ${strategy}`,
      next: 'set strategy to canary, or leave steps out.',
    }
  }
}

export function* checkPromotionInputs(
  { mode }: Partial<Settings>,
  given: GivenInputs,
): InputMistakes {
  if ((mode === 'promote' || mode === 'abort') && !given.has('release')) {
    const next = 'set release to the name that the paused deploy used.'
    yield { message: `release: required to ${mode} a deploy`, next }
  }
  // Without `mode: promote`, the step would deploy again, and remove the candidate that was approved.
  if (mode === 'deploy' && given.has('candidate')) {
    const next = 'use the promote or abort mode, or leave candidate out.'
    yield { message: 'candidate: not allowed for a deploy', next }
  }
}
