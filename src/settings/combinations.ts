import { formatDuration } from '../model/duration.js'
import { isReleaseOnlyMode } from '../model/outcome.js'
import type { Problem } from '../model/problem.js'
import { checkChartInputs } from './chart.js'
import { checkPromotionInputs, checkStrategyInputs } from './progressive.js'
import type { Settings } from './settings.js'

/**
 * Returns a problem for each invalid combination of inputs. `given` holds the inputs that the user
 * set. `settings` omits those that failed to parse, so that one mistake is reported only once.
 * An input that the mode does not use is allowed, because workflow steps often share their inputs.
 */
export function checkCombinations(
  settings: Partial<Settings>,
  given: Set<keyof Settings>,
): Problem[] {
  const {
    mode,
    prune,
    hold = 0,
    timeout = Infinity,
    retryBaseDelay = 0,
    retryMaxDelay = Infinity,
  } = settings
  const problems: Problem[] = []
  const addProblem = (message: string, next: string): void => {
    problems.push({ reason: 'InvalidInput', message, next })
  }

  const isRollback = mode === 'rollback' || (mode === 'plan' && given.has('revision'))
  if (
    mode &&
    !isReleaseOnlyMode(mode) &&
    !isRollback &&
    !given.has('manifests') &&
    !given.has('chart')
  ) {
    addProblem(
      'manifests: none given',
      'name the files, globs or folders to read, such as k8s/, or set chart.',
    )
  }
  if (isRollback && !given.has('release')) {
    addProblem(
      'release: required for a rollback',
      'set release to the name that the deploys used. You can only roll back to a deploy that had a release name.',
    )
  }
  if (given.has('takeOver') && !given.has('release')) {
    addProblem('release: required for take-over', 'set release to the name of the Helm release.')
  }
  if (mode === 'delete' && !given.has('release')) {
    addProblem(
      'release: required for a delete',
      'set release to the name that the deploys used. Only objects listed in its record are deleted.',
    )
  }
  if (mode === 'history' && !given.has('release')) {
    addProblem('release: required for a history', 'set release to the name that the deploys used.')
  }
  if (prune && (mode === 'deploy' || mode === 'plan') && !given.has('release')) {
    addProblem(
      'release: required when prune is set',
      'set release to a name for this set of manifests. Only objects listed in the release record are pruned.',
    )
  }
  if (mode && !isRollback && given.has('revision')) {
    addProblem(
      'revision: only allowed for a rollback or its plan',
      'use the rollback mode to roll back to that revision, or leave revision out.',
    )
  }
  if (given.has('retryBaseDelay') && given.has('retryMaxDelay') && retryBaseDelay > retryMaxDelay) {
    addProblem(
      `retry-base-delay: ${formatDuration(retryBaseDelay)} is greater than retry-max-delay, ${formatDuration(retryMaxDelay)}`,
      'lower retry-base-delay, or raise retry-max-delay.',
    )
  }
  if (hold >= timeout) {
    addProblem(
      `hold: ${formatDuration(hold)} does not fit in the timeout of ${formatDuration(timeout)}`,
      'lower hold, or raise timeout.',
    )
  }
  return [
    ...problems,
    ...checkChartInputs(settings, given),
    ...checkStrategyInputs(settings, given),
    ...checkPromotionInputs(settings, given),
  ]
}
