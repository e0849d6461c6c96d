import { toObjectRef } from '../../cluster/api.js'
import { describeObject } from '../../model/object.js'
import { formatList } from '../../model/text.js'
import type { Reporter } from '../../events/reporter.js'
import { about, isKind } from '../members.js'
import { isRestorable, type Written } from './decision.js'

/** Says what a rollback leaves as this run made it. */
export function warnOfLeftovers(reporter: Reporter, written: readonly Written[]): void {
  const names = (some: readonly Written[]): string =>
    formatList(
      some.map(({ change }) => describeObject(toObjectRef(change.ref))),
      20,
    )
  const created = written.filter(({ change }) => !change.before)
  if (created.length > 0) {
    reporter.warning(`Created by this run, and left for inspection: ${names(created)}`)
  }
  const kept = written.filter(
    (each) => each.change.before && !isRestorable(each) && !isKind(each.change, 'Job.batch'),
  )
  if (kept.length > 0) {
    reporter.warning({
      message: `Changed by this run, and not restored: ${names(kept)}`,
      detail:
        'Claims, CRDs, pods that run once and objects marked `kube-rollout/rollback: "false"` never are.',
    })
  }
  if (!written.some(isRestorable)) return
  for (const { change } of written) {
    if (!isKind(change, 'Job.batch') || change.action === 'Configured') continue
    reporter.warning({
      ...about(change),
      message: 'what it has done cannot be undone',
      next: 'if it is a migration, check that the previous version works with the migrated data.',
    })
  }
}
