import { isDeepStrictEqual } from 'node:util'
import { isRollingWorkload } from '../../model/kinds.js'
import type { Note } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { type Change, displayName, isKind, locationOf, type Plan } from '../../plan/plan.js'
import { beforeAndAfter, wouldReplacePods } from '../preview/before-and-after.js'
import { configEntriesUsedBy, configUserFinder } from './usage.js'

const RESTART_ON_CONFIG = 'kube-rollout/restart-on-config'
// These controllers restart a workload when its config changes.
const RELOADER_ANNOTATION = /^((configmap|secret)\.)?reloader\.stakater\.com\/|^wave\.pusher\.com\//

/** Returns a warning for each changed ConfigMap or Secret whose users keep running with the old values. */
export function findConfigWithoutRestart(plan: Plan, tense: 'planned' | 'done'): Note[] {
  const changes = [...Object.values(plan.changes), ...plan.hooks]
  const configs = changes.filter(
    (change) => isKind(change, 'ConfigMap', 'Secret') && change.action !== 'Unchanged',
  )
  if (configs.length === 0) return []
  const findUsers = configUserFinder(changes.filter(keepsPodsByDefault))
  return configs.flatMap((config) => {
    const [before, after] = beforeAndAfter(config)
    if (!before) return []
    const affected = findUsers(config.desired).filter(
      ({ desired }) =>
        !isDeepStrictEqual(
          configEntriesUsedBy(desired, before),
          configEntriesUsedBy(desired, after),
        ),
    )
    if (affected.length === 0) return []
    const names = formatList(affected.map(displayName))
    return {
      ...locationOf(config),
      message:
        tense === 'planned'
          ? `it would change, but ${names} would not restart`
          : `it changed, but ${names} did not restart`,
      next: `annotate the workload \`${RESTART_ON_CONFIG}: "true"\`, or "false" if the app reloads its config by itself.`,
    }
  })
}

function keepsPodsByDefault(change: Change): boolean {
  const { before, desired } = change
  const hasRestartSetting = Object.keys(desired.metadata.annotations ?? {}).some(
    (key) => key === RESTART_ON_CONFIG || RELOADER_ANNOTATION.test(key),
  )
  return (
    before !== undefined &&
    isRollingWorkload(desired) &&
    !hasRestartSetting &&
    !wouldReplacePods(change)
  )
}
