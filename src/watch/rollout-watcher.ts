import { type Api, toObjectRef } from '../cluster/api.js'
import type { Discovery } from '../cluster/discovery.js'
import { needsWatching } from '../health/assess.js'
import { createAbortScope, unlessAborted } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { describeObject, type ObjectId } from '../model/object.js'
import { formatList } from '../model/text.js'
import { Feeds } from './feeds.js'
import { Follower, type RolloutStatus } from './follower.js'
import { Narrator, type NarratorOptions } from './narrator.js'
import { Peers } from './peers.js'
import { cautionsFor, unwatchedVerdict } from './preliminaries.js'
import { Sight } from './sight.js'
import type { ResolvedObject } from '../model/plan.js'
import type { Problem } from '../model/problem.js'
import type { AppliedObject } from './applied-object.js'
import type { Limits } from './verdict.js'

export interface RolloutWatcherOptions extends NarratorOptions {
  discovery: Discovery
  limits: Limits
  /** Config has just been put back, so a container that was crashing gets one more start. */
  freshStart?: boolean
}

const TICK = 100
const REMINDER = 30_000

/** Watches applied objects, all at once, from when each is added until `finish`. */
export class RolloutWatcher {
  readonly #options: RolloutWatcherOptions
  readonly #scope: AbortController
  readonly #api: Api
  readonly #feeds: Feeds
  readonly #narrator: Narrator
  readonly #peers: Peers
  readonly #followers = new Map<ObjectId, Follower>()
  readonly #unwatched = new Map<ObjectId, RolloutStatus>()
  readonly #reports = new Set<Promise<void>>()
  readonly #start: number
  #afterPass: (() => void)[] = []
  #idle = new AbortController()
  #stopped = false

  /** `subjects` are all that may be added, so that they can share their watches. */
  constructor(subjects: readonly ResolvedObject[], options: RolloutWatcherOptions) {
    this.#options = options
    this.#start = options.clock.now()
    this.#peers = new Peers(options.freshStart ? this.#start : undefined)
    this.#scope = createAbortScope(options.api.signal)
    this.#api = options.api.withSignal(this.#scope.signal)
    this.#narrator = new Narrator({ ...options, api: this.#api })
    this.#feeds = new Feeds(subjects.filter(isAwaited), {
      ...options,
      api: this.#api,
      onChange: () => this.#wake(),
    })
    this.#run(options.clock).catch((error: unknown) => this.#scope.abort(error))
  }

  get statuses(): RolloutStatus[] {
    return [
      ...this.#unwatched.values(),
      ...[...this.#followers.values()].map(({ outcome }) => outcome),
    ]
  }

  /**
   * Opens the subjects' watches ahead of their writes, so that nothing is missed: a Job can be gone
   * a moment after it ends. Throws if one of them cannot be seen.
   */
  async open(subjects: readonly ResolvedObject[], signal: AbortSignal): Promise<void> {
    const feeds = new Set(
      subjects.filter(isAwaited).map((subject) => {
        this.#feeds.below(subject.manifest.object)
        return this.#feeds.own(subject)
      }),
    )
    await unlessAborted(signal, Promise.all([...feeds].map(({ started }) => started)))
    for (const { failure } of feeds) if (failure) throw failure
  }

  /** Starts watching an object, and starts its deadline. Adding it again replaces its earlier rollout. */
  add(applied: AppliedObject): void {
    const { clock, limits, reporter } = this.#options
    this.#followers.delete(applied.id)
    this.#unwatched.delete(applied.id)
    this.#narrator.reset(applied.id)
    this.#peers.noteApplied(applied, clock.now())
    if (!applied.manifest.directives.wait || !needsWatching(applied.live, applied.rules)) {
      const verdict = unwatchedVerdict(applied)
      this.#unwatched.set(applied.id, { applied, live: applied.live, ...verdict })
      this.#narrator.progress(applied, verdict)
      this.#track(this.#narrator.warnings(applied, verdict))
      return
    }
    for (const note of cautionsFor(applied, limits)) reporter.warning(note)
    const start = clock.now()
    const sight = new Sight(applied, {
      ...this.#options,
      api: this.#api,
      feeds: this.#feeds,
      start,
    })
    const parts = { sight, narrator: this.#narrator, peers: this.#peers, limits, start }
    this.#followers.set(applied.id, new Follower(applied, parts))
    this.#wake()
  }

  /** Waits until the rollouts of these objects have ended, or until `shouldStop` returns true. */
  async waitFor(
    ids: readonly ObjectId[],
    shouldStop: (statuses: readonly RolloutStatus[]) => boolean = () => false,
  ): Promise<void> {
    const followers = ids.flatMap((id) => this.#followers.get(id) ?? [])
    if (followers.length === 0) return
    this.#wake()
    for (;;) {
      await unlessAborted(this.#scope.signal, new Promise<void>((go) => this.#afterPass.push(go)))
      if (shouldStop(followers.map(({ outcome }) => outcome))) return
      if (!followers.every(({ atRest }) => atRest)) continue
      if (followers.every(({ confirmed }) => confirmed)) return
      // Left until now, so that one list serves them all.
      for (const follower of followers) follower.confirm()
    }
  }

  /** Fails an object's rollout for a cause that has nothing to do with the version being deployed. */
  fail(id: ObjectId, problem: Problem): void {
    if (!this.#followers.get(id)?.fail(problem)) return
    this.#options.reporter.error(problem, { state: 'Failed', unrelatedToChange: true })
  }

  /** Stops judging, lets the reports that are under way end, and closes the watches. */
  async finish(): Promise<void> {
    this.#stopped = true
    await Promise.all(this.#reports)
    this.#scope.abort()
  }

  async #run(clock: Clock): Promise<void> {
    const { signal } = this.#scope
    let remindAt = this.#start + REMINDER
    while (!this.#stopped) {
      signal.throwIfAborted()
      const idle = (this.#idle = createAbortScope(signal))
      const now = clock.now()
      for (const follower of this.#followers.values()) this.#track(follower.step(now))
      if (now >= remindAt) {
        this.#remind()
        remindAt = now + REMINDER
      }
      for (const go of this.#afterPass.splice(0)) go()
      // However many events come, judging takes no more than a tenth of the time.
      await clock.sleep((clock.now() - now) * 9, signal)
      await clock.sleep(TICK, idle.signal).catch(() => undefined)
      idle.abort()
    }
  }

  #wake(): void {
    this.#idle.abort(null)
  }

  #track(reports: readonly Promise<void>[]): void {
    for (const report of reports) {
      const tracked = report
        .catch((error: unknown) => this.#scope.abort(error))
        .finally(() => {
          this.#reports.delete(tracked)
          this.#wake()
        })
      this.#reports.add(tracked)
    }
  }

  #remind(): void {
    const awaited = [...this.#followers.values()]
      .filter(({ atRest }) => !atRest)
      .map(
        ({ outcome }) => `${describeObject(toObjectRef(outcome.applied.ref))} (${outcome.message})`,
      )
    if (awaited.length > 0) this.#options.reporter.info(`Still waiting for ${formatList(awaited)}`)
  }
}

function isAwaited({ manifest: { object, directives } }: ResolvedObject): boolean {
  return directives.wait && needsWatching(object, directives)
}
