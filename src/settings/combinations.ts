import { formatDuration } from '../model/duration.js'
import { isReleaseOnlyMode } from '../model/outcome.js'
import type { Problem } from '../model/problem.js'
import { checkChartInputs } from './chart.js'
import { checkPromotionInputs, checkStrategyInputs } from './progressive.js'
import type { GivenInputs, InputMistakes } from './rule.js'
import type { Settings } from './settings.js'

const RULES = [
  checkModeInputs,
  checkDurations,
  checkChartInputs,
  checkStrategyInputs,
  checkPromotionInputs,
]

/**
 * Returns a problem for each invalid combination of inputs. `settings` omits those that failed to
 * parse, so that one mistake is reported only once. An input that the mode does not use is allowed,
 * because workflow steps often share their inputs.
 */
export function checkCombinations(settings: Partial<Settings>, given: GivenInputs): Problem[] {
  const mistakes = RULES.flatMap((rule) => [...rule(settings, given)])
  return mistakes.map((mistake) => ({ reason: 'InvalidInput', ...mistake }))
}

function* checkModeInputs({ mode, prune }: Partial<Settings>, given: GivenInputs): InputMistakes {
  const isRollback = mode === 'rollback' || (mode === 'plan' && given.has('revision'))
  const readsManifests = mode && !isReleaseOnlyMode(mode) && !isRollback
  if (readsManifests && !given.has('manifests') && !given.has('chart')) {
    yield {
      message: 'manifests: none given',
      next: 'name the files, globs or folders to read, such as k8s/, or set chart.',
    }
  }
  if (isRollback && !given.has('release')) {
    yield {
      message: 'release: required for a rollback',
      next: 'set release to the name that the deploys used. You can only roll back to a deploy that had a release name.',
    }
  }
  if (given.has('takeOver') && !given.has('release')) {
    yield {
      message: 'release: required for take-over',
      next: 'set release to the name of the Helm release.',
    }
  }
  if (mode === 'delete' && !given.has('release')) {
    yield {
      message: 'release: required for a delete',
      next: 'set release to the name that the deploys used. Only objects listed in its record are deleted.',
    }
  }
  if (mode === 'history' && !given.has('release')) {
    yield {
      message: 'release: required for a history',
      next: 'set release to the name that the deploys used.',
    }
  }
  if (prune && (mode === 'deploy' || mode === 'plan') && !given.has('release')) {
    yield {
      message: 'release: required when prune is set',
      next: 'set release to a name for this set of manifests. Only objects listed in the release record are pruned.',
    }
  }
  if (mode && !isRollback && given.has('revision')) {
    yield {
      message: 'revision: only allowed for a rollback or its plan',
      next: 'use the rollback mode to roll back to that revision, or leave revision out.',
    }
  }
}

function* checkDurations(settings: Partial<Settings>, given: GivenInputs): InputMistakes {
  const { hold = 0, timeout = Infinity, retryBaseDelay = 0, retryMaxDelay = Infinity } = settings
  if (given.has('retryBaseDelay') && given.has('retryMaxDelay') && retryBaseDelay > retryMaxDelay) {
    yield {
      message: `retry-base-delay: ${formatDuration(retryBaseDelay)} is greater than retry-max-delay, ${formatDuration(retryMaxDelay)}`,
      next: 'lower retry-base-delay, or raise retry-max-delay.',
    }
  }
  if (hold >= timeout) {
    yield {
      message: `hold: ${formatDuration(hold)} does not fit in the timeout of ${formatDuration(timeout)}`,
      next: 'lower hold, or raise timeout.',
    }
  }
}
