// The rules that every deploy in the soak test must satisfy.
import { isDeepStrictEqual } from 'node:util'
import { PASSWORD, VARIANTS } from './app.mjs'

/**
 * Compares what a run reported with the app's state in the cluster `before` and `after` the run.
 * Returns a description of each mistake that the run made.
 */
export function findMistakes({ version, run, before, after }) {
  const { expectedReason = '', rollsBack, writesNothing } = VARIANTS[version.variant]
  const { outputs, code, signal } = run
  const completed = outputs.phase === 'Completed'
  const hasNewVersion = after.versionIds.every((id) => id === version.id)
  const hasPreviousVersion = isDeepStrictEqual(after.versionIds, before.versionIds)
  const untouched = run.writeCount === 0 && hasPreviousVersion
  // A run is allowed to give up if the cluster does not respond during the run's first 15 s.
  const gaveUp = outputs['failure-reason'] === 'ClusterUnreachable' && untouched
  const expectedNewJobs = writesNothing || gaveUp ? 0 : 1
  // A completed deploy prunes the Jobs of earlier deploys.
  const newJobs = after.jobCount - (completed ? 0 : before.jobCount)
  const allOutput = [run.log, run.summary, JSON.stringify([outputs, run.report, run.entries])]

  const violated = {
    'the run hung': signal !== null,
    'the report, summary or final outputs are missing':
      !run.report || !run.summary || outputs.phase === 'InProgress',
    'the exit code does not match the phase': completed !== (code === 0),
    'the error count does not match the phase': completed !== (outputs['error-count'] === '0'),
    'the phase is Completed, but the new version is broken or is not serving':
      completed && !(expectedReason === '' && hasNewVersion && after.isServing),
    'the failure reason is wrong': !gaveUp && outputs['failure-reason'] !== expectedReason,
    'the run rolled back unnecessarily': !rollsBack && outputs.rollback !== 'None',
    'the run did not roll back': rollsBack && !gaveUp && outputs.rollback !== 'Succeeded',
    'the rollback is reported as Succeeded, but the previous version is not serving':
      outputs.rollback === 'Succeeded' && !(hasPreviousVersion && after.isServing),
    'a rollout that timed out was not left running': outputs.phase === 'TimedOut' && !hasNewVersion,
    'the run wrote to the cluster although a manifest is invalid': writesNothing && !untouched,
    'an object was deleted or recreated': before.uids.some(
      (uid, index) => uid && uid !== after.uids[index],
    ),
    'the optional ConfigMap was wrongly pruned or wrongly kept': completed
      ? after.hasExtraConfigMap !== version.hasExtraConfigMap
      : before.hasExtraConfigMap && !after.hasExtraConfigMap,
    'the run created the wrong number of Jobs': newJobs !== expectedNewJobs,
    'the output contains the value of a Secret': allOutput.some((text) => text.includes(PASSWORD)),
  }
  return Object.keys(violated).filter((mistake) => violated[mistake])
}
