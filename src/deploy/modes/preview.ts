import { isDeepStrictEqual } from 'node:util'
import { toObjectRef } from '../../cluster/api.js'
import { extract } from '../../ownership/field-set.js'
import { ourFields } from '../../ownership/managers.js'
import { dig } from '../../model/json.js'
import { isRollingWorkload } from '../../model/kinds.js'
import type { Manifest } from '../../model/manifest.js'
import { describeObject, type KubeObject } from '../../model/object.js'
import { formatList } from '../../model/text.js'
import type { Reporter } from '../../events/reporter.js'
import { about, isKind, type ResolvedObject, resolveMembers } from '../members.js'
import type { Change } from '../plan/change.js'
import { usersAmong, valuesRead } from '../plan/config-digest.js'
import { diffOf } from '../plan/diff.js'
import { Planner } from '../plan/plan.js'
import { findPrunable } from '../release/prunable.js'
import { Release } from '../release/release.js'
import type { Session } from '../session.js'

/** `mode: plan`: says what a deploy would do, and writes nothing. */
export async function preview(session: Session, manifests: Manifest[]): Promise<void> {
  const { reporter, settings } = session
  const [members, release] = await Promise.all([
    resolveMembers(session, manifests),
    Release.read(session),
  ])
  reporter.section('Planning')
  const planner = new Planner(session)
  const changes = await planner.judge(await planner.survey(members))

  for (const change of changes) logChange(reporter, change)
  const unchecked = namesOf(changes.filter(({ awaits }) => awaits))
  if (unchecked) {
    reporter.notice(
      `Not checked by the server, as they need other objects of this deploy: ${unchecked}`,
    )
  }
  warnOfStaleReaders(reporter, changes)

  if (!release || !settings.prune) return
  for (const { ref: address, live } of (await findPrunable(session, release, members)).doomed) {
    const note = { object: toObjectRef(address), message: 'would be pruned' }
    reporter.info(note, {
      type: 'action',
      action: 'Pruned',
      diff: diffOf(asWeApplied(live), undefined),
    })
    reporter.debug(note, { type: 'state', state: 'Skipped' })
  }
}

function logChange(reporter: Reporter, change: Change): void {
  const { action, awaits = [], takeovers } = change
  const message = action === 'Unchanged' ? 'unchanged' : `would be ${action.toLowerCase()}`
  const diff = action === 'Unchanged' ? undefined : diffOf(...sidesOf(change))
  reporter.info(
    { ...about(change), message },
    { type: 'action', action, diff, rolls: wouldRoll(change) },
  )
  const needs = namesOf(awaits)
  const detail = needs ? `The server can check it only once ${needs} is applied.` : undefined
  reporter.debug({ ...about(change), message, detail }, { type: 'state', state: 'Skipped' })
  for (const note of takeovers) reporter.warning(note)
}

/** With no preview to compare with, the server's defaults would all show as removed. */
function sidesOf({ before, preview, desired }: Change): [KubeObject | undefined, KubeObject] {
  if (!before) return [undefined, desired]
  return preview ? [before, preview] : [asWeApplied(before), desired]
}

function asWeApplied(live: KubeObject): KubeObject {
  const fields = ourFields(live)
  if (Object.keys(fields).length === 0) return live
  const { metadata, ...owned } = extract(live, fields) as Partial<KubeObject>
  const { name, namespace } = live.metadata
  const { apiVersion, kind } = live
  return { ...owned, apiVersion, kind, metadata: { ...metadata, name, namespace } }
}

function wouldRoll(change: Change): boolean {
  if (!change.before || !isRollingWorkload(change.desired)) return false
  if (change.action === 'Recreated') return true
  const [old, next] = sidesOf(change).map((object) => dig(object, 'spec'))
  const held = dig(next, 'paused') === true || dig(next, 'updateStrategy', 'type') === 'OnDelete'
  return !held && !isDeepStrictEqual(dig(old, 'template'), dig(next, 'template'))
}

function warnOfStaleReaders(reporter: Reporter, changes: readonly Change[]): void {
  const resting = changes.filter(
    (each) =>
      each.before &&
      isRollingWorkload(each.desired) &&
      !each.manifest.directives.restartOnConfig &&
      !wouldRoll(each),
  )
  const usersOf = usersAmong(resting)
  for (const config of changes.filter((each) => isKind(each, 'ConfigMap', 'Secret'))) {
    const [old, next] = sidesOf(config)
    if (!old || config.action === 'Unchanged') continue
    const readers = usersOf(config.desired).filter(
      ({ desired }) => !isDeepStrictEqual(valuesRead(desired, old), valuesRead(desired, next)),
    )
    if (readers.length === 0) continue
    reporter.warning({
      ...about(config),
      message: `it would change, but ${namesOf(readers)} would not restart`,
      next: 'unless the app reloads it by itself, annotate the workload `kube-rollout/restart-on-config: "true"`.',
    })
  }
}

function namesOf(members: readonly ResolvedObject[]): string {
  return formatList(members.map(({ ref: address }) => describeObject(toObjectRef(address))))
}
