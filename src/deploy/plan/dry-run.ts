import { isDeepStrictEqual } from 'node:util'
import type { WriteOptions } from '../../cluster/api.js'
import { ApiError, hasCode, ignoring } from '../../cluster/api-error.js'
import { removedPaths } from '../../ownership/field-set.js'
import { isOurApply, managedFieldsOf, ourFields } from '../../ownership/managers.js'
import { formatFieldPath } from '../../manifests/field-path.js'
import { digMap } from '../../model/json.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import { type Note, ProblemError } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { withAccount } from '../apply/account.js'
import { asAdopted, claimedManagers, heirsOf, staleStrategy } from '../apply/adoption.js'
import { applyTaking, clashOf } from '../apply/conflicts.js'
import { holdsData } from '../apply/recreate.js'
import { withLiveReplicas } from '../apply/replicas.js'
import { sameContent } from '../content.js'
import { about } from '../members.js'
import type { Session } from '../session.js'
import type { Change, Intent } from './change.js'

type Hooks = Pick<WriteOptions, 'expects' | 'onWarning'>

/** Has the server judge one member, and says what its apply would do. Throws the server's refusal. */
export async function dryRun(session: Session, intent: Intent, hooks: Hooks): Promise<Change> {
  const { before, manifest } = intent
  const { recreate, prune } = manifest.directives
  const unpreviewed = async (action: Change['action']): Promise<Change> => {
    await judgeAsNew(session, intent, hooks)
    return { ...intent, action, write: true, takeovers: [] }
  }
  const recreated = (old: LiveObject): Promise<Change> => {
    if (!holdsData(old) || prune) return unpreviewed('Recreated')
    throw new ProblemError({
      ...about(intent, ['metadata', 'annotations', 'kube-rollout/recreate']),
      reason: recreate === 'always' ? 'InvalidManifest' : 'ImmutableField',
      message: 'making it anew would delete its data',
      next: 'if that data may go, annotate it `kube-rollout/prune: "true"` as well.',
    })
  }
  if (before && recreate === 'always') return recreated(before)
  try {
    return await judgeAsApply(session, intent, hooks)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    if (before && recreate && error.reason === 'ImmutableField') return recreated(before)
    if (before && error.code === 422 && error.reason === 'InvalidManifest') {
      // Until it is adopted, the fields that the file has dropped stay, and may clash with new ones.
      if (heirsOf(before, session.settings).length > 0) return unpreviewed('Configured')
      const clash = clashOf(error, intent)
      // Unless it is just as invalid by itself.
      if (clash) await judgeAsNew(session, intent, hooks)
      throw clash ? new ProblemError(clash) : error
    }
    // An apply stops at the first unknown field, where a create names them all.
    if (error.message.includes('field not declared in schema') && !hooks.expects?.(error)) {
      await judgeAsNew(session, intent, hooks).catch((other: unknown) => {
        // Unless it stumbles on a value of the wrong type, which it describes only in Go's terms.
        if (!hasCode(other, 400) || other.message.includes('unknown field')) throw other
      })
    }
    throw error
  }
}

async function judgeAsApply(
  session: Session,
  intent: Intent,
  hooks: Hooks,
  rereads = 2,
): Promise<Change> {
  const { before, desired, ref: address } = intent
  const takeovers: Note[] = []
  const onTakeover = (note: Note): void => {
    if (!takeovers.some(({ message }) => message === note.message)) takeovers.push(note)
  }
  const counted = withLiveReplicas(desired, before, intent.autoscaled)
  const body = withAccount(counted, before, session.settings)
  // The switch needs a write before it, so the dry run can only judge all the rest.
  const strategy = before && staleStrategy(desired, before)
  const withStrategyOf = (object: KubeObject, source?: KubeObject): KubeObject =>
    strategy
      ? {
          ...object,
          spec: { ...digMap(object, 'spec'), [strategy]: digMap(source, 'spec', strategy) },
        }
      : object

  const tryOut = (object: KubeObject): Promise<LiveObject> =>
    applyTaking(session, intent, object, { ...hooks, dryRun: true, onTakeover })
  const [result] = await Promise.all([
    tryOut(withStrategyOf(body, before)),
    // The server does say whose strategy it is, before it refuses the switch.
    strategy && tryOut(body).catch(ignoring(422)),
  ])
  if (!before) return { ...intent, action: 'Created', write: true, preview: result, takeovers }

  const adopted = asAdopted(result, before, session.settings)
  const preview = withStrategyOf(adopted, desired)
  const changed = !sameContent(before, preview)
  if (
    changed &&
    rereads > 0 &&
    result.metadata.resourceVersion !== before.metadata.resourceVersion
  ) {
    // The difference may be a controller's, made between our two requests.
    const fresh = { ...intent, before: await session.api.get(address) }
    const settled = fresh.before && sameContent(fresh.before, before)
    if (!settled) return judgeAsApply(session, fresh, hooks, rereads - 1)
  }
  takeovers.push(...removalsOf(intent, result, adopted))
  const write = changed || needsBookkeeping(session, intent, before, result)
  return { ...intent, action: changed ? 'Configured' : 'Unchanged', write, preview, takeovers }
}

/** What `kubectl apply` has added to an object of ours is an edit, so losing it is worth a warning. */
function removalsOf(intent: Intent, result: KubeObject, adopted: KubeObject): Note[] {
  const isEdit = result !== adopted && managedFieldsOf(intent.before).some(isOurApply)
  const lost = isEdit ? removedPaths(result, adopted).map(formatFieldPath) : []
  if (lost.length === 0) return []
  return [{ ...about(intent), message: `removes ${formatList(lost, 3)}, added by kubectl apply` }]
}

function needsBookkeeping(
  { settings }: Session,
  { desired }: Intent,
  before: LiveObject,
  result: LiveObject,
): boolean {
  return (
    !isDeepStrictEqual(ourFields(before), ourFields(result)) ||
    !isDeepStrictEqual(before.metadata.annotations, result.metadata.annotations) ||
    claimedManagers(desired, before, settings) !== undefined
  )
}

/** The server validates a create before it notices that the name is taken. */
async function judgeAsNew(
  { api }: Session,
  { ref: address, desired }: Intent,
  hooks: Hooks,
): Promise<void> {
  try {
    await api.create(address, desired, { ...hooks, dryRun: true })
  } catch (error) {
    // The object that it will replace still holds its name, its ports and its share of the quota.
    const held = hasCode(error, 403, 422) && /exceeded quota|already allocated/.test(error.message)
    if (!held && !hasCode(error, 409)) throw error
  }
}
