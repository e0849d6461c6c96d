import { toObjectRef, type WriteOptions } from '../../cluster/api.js'
import { ApiError } from '../../cluster/api-error.js'
import { problemsOf } from '../../cluster/problems.js'
import { parseFieldPath } from '../../manifests/field-path.js'
import { CRD } from '../../model/kinds.js'
import { objectIdOf } from '../../model/object.js'
import { type Problem, ProblemError } from '../../model/problem.js'
import { about, isKind, type ResolvedObject } from '../members.js'
import { withHolder } from '../release/holders.js'
import type { Session } from '../session.js'
import { withLiveStamps } from '../stamps.js'
import { untilGone } from '../until-gone.js'
import type { Change, Found, Intent } from './change.js'
import { withConfigDigests } from './config-digest.js'
import { dryRun } from './dry-run.js'
import { type Prerequisites, prerequisitesAmong } from './prerequisites.js'
import { rejection } from './rejection.js'
import { snapshot } from './snapshot.js'

// A CRD that is changed stays established, so nothing tells when its new schema is in force.
const SCHEMA_LAG = 5000

/** Finds out what a deploy would do, and refuses it whole if any part is invalid. It writes nothing. */
export class Planner {
  readonly #session: Session
  readonly #warned = new Set<string>()

  constructor(session: Session) {
    this.#session = session
  }

  async survey(members: readonly ResolvedObject[]): Promise<Intent[]> {
    const session = this.#session
    let found = await snapshot(session, members)
    if (found.some(isDying)) {
      await this.#outwait(found.filter(isDying))
      found = await snapshot(session, members)
    }
    return withConfigDigests(
      found.map((each) => {
        const stamped = withLiveStamps(each.manifest.object, each.before)
        return { ...each, desired: each.implied ? stamped : withHolder(stamped, session) }
      }),
    )
  }

  /** `pending` are the members that are yet to be applied, on which these may depend. */
  async judge(
    intents: readonly Intent[],
    pending: readonly ResolvedObject[] = intents,
  ): Promise<Change[]> {
    const prerequisitesOf = prerequisitesAmong(pending)
    const first = await Promise.all(intents.map((intent) => this.#judge(intent, prerequisitesOf)))
    const idle = new Set(
      first.flatMap((each) => ('write' in each && !each.write ? [each.ref] : [])),
    )
    // A member that needs no write will cure nothing.
    const results = await Promise.all(
      first.map(async (each) => {
        if (!('awaits' in each) || !each.awaits) return each
        const awaits = each.awaits.filter(({ ref: address }) => !idle.has(address))
        return awaits.length > 0
          ? { ...each, awaits }
          : this.#judge({ ...each, awaits: undefined } as Intent, () => [])
      }),
    )
    const problems = results.filter((each) => 'reason' in each)
    if (problems.length > 0) throw new ProblemError(problems)
    return results.filter((each) => 'action' in each)
  }

  /** For members that were deferred, now that what they awaited has been applied. */
  async judgeAgain(
    deferred: readonly Change[],
    pending: readonly ResolvedObject[],
  ): Promise<Change[]> {
    const { api, clock } = this.#session
    const intents = deferred.map(async ({ awaits, ...intent }) => {
      // It may have been there all along, under another version of its CRD.
      const unseen = !intent.before && intent.ref.resource.definedInDeploy
      return unseen ? { ...intent, before: await api.get(intent.ref) } : intent
    })
    const redefined = deferred.filter(({ awaits = [] }) => awaits.some((each) => isKind(each, CRD)))
    const suspects = new Set(redefined.map(({ ref: address }) => objectIdOf(toObjectRef(address))))
    const mayBeLag = ({ reason, object }: Problem): boolean =>
      reason === 'InvalidManifest' && object !== undefined && suspects.has(objectIdOf(object))
    const giveUpAt = clock.now() + SCHEMA_LAG
    for (;;) {
      try {
        return await this.judge(await Promise.all(intents), pending)
      } catch (error) {
        if (!problemsOf(error).every(mayBeLag) || clock.now() >= giveUpAt) throw error
        await clock.sleep(SCHEMA_LAG / 20, api.signal)
      }
    }
  }

  /** Passes on the server's warnings about a member, each once. */
  onWarning(member: ResolvedObject): WriteOptions['onWarning'] {
    return (text) => {
      const key = `${JSON.stringify(about(member).object)} ${text}`
      if (this.#warned.has(key)) return
      this.#warned.add(key)
      const field = /^[\w.[\]/-]+(?=: )/.exec(text)?.[0]
      const path = field ? parseFieldPath(field, member.manifest.object) : []
      this.#session.reporter.warning({
        ...about(member, text.includes(' is deprecated in ') ? ['apiVersion'] : path),
        message: text,
      })
    }
  }

  async #judge(intent: Intent, prerequisitesOf: Prerequisites): Promise<Change | Problem> {
    const expects = (error: ApiError): boolean => prerequisitesOf(error, intent).length > 0
    try {
      return await dryRun(this.#session, intent, { expects, onWarning: this.onWarning(intent) })
    } catch (error) {
      // That is no verdict on the member.
      if (error instanceof ApiError && error.isRead) throw error
      const action = intent.before ? 'Configured' : 'Created'
      const unjudged = { ...intent, action, write: true, takeovers: [] } satisfies Change
      if (error instanceof ApiError && expects(error)) {
        return { ...unjudged, awaits: prerequisitesOf(error, intent) }
      }
      if (error instanceof ApiError && error.message.includes('does not support dry run')) {
        return unjudged
      }
      return rejection(error, intent, this.#session)
    }
  }

  /** An apply to an object that is being deleted succeeds, and then the object is gone all the same. */
  async #outwait(dying: readonly Found[]): Promise<void> {
    const session = this.#session
    const stuck = await Promise.all(
      dying.map(async (each): Promise<Problem[]> => {
        session.reporter.info({ ...about(each), message: 'waiting for its deletion to end' })
        const uid = each.before?.metadata.uid ?? ''
        if (await untilGone(session, each.ref, uid, session.settings.failureGrace)) return []
        return [
          {
            ...about(each),
            reason: isKind(each, 'Namespace') ? 'Forbidden' : 'Deleted',
            message: 'it is being deleted',
            next: 'deploy again once it is gone. If it stays, look at its finalizers.',
          },
        ]
      }),
    )
    if (stuck.flat().length > 0) throw new ProblemError(stuck.flat())
  }
}

function isDying({ before }: Found): boolean {
  return before?.metadata.deletionTimestamp !== undefined
}
