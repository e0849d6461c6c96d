// Shows a Job's log while the Job runs. It polls, so that a broken connection needs no special care.
import { type Api, toObjectRef } from '../../cluster/api.js'
import { hasCode, ignoreCodes } from '../../cluster/api-error.js'
import type { Reporter } from '../../events/reporter.js'
import { containerStatusOf, isJobFinished } from '../../health/core/status.js'
import type { Clock } from '../../model/clock.js'
import type { Job, Pod } from '../../model/kinds.js'
import { isKind } from '../../plan/plan.js'
import { withApiTimeLimit } from '../core/api-time-limit.js'
import type { AppliedObject } from '../core/applied-object.js'
import { LOG_UNAVAILABLE_PREFIX } from './container-output.js'
import { JobLogBuffer, MAX_JOB_LOG_BYTES } from './job-log-buffer.js'
import { PodSecrets } from './pod-secrets.js'

export interface JobLogOptions {
  api: Api
  clock: Clock
  reporter: Reporter
}

const MAX_PODS = 5
const MAX_FAILED_READS = 3
const READ_TIME_LIMIT_MS = 3000
// The interval grows with the Job's age, because nobody watches an hour-long Job by the second.
const MIN_INTERVAL_MS = 1000
const MAX_INTERVAL_MS = 10_000
const AGE_TO_INTERVAL_RATIO = 20

/** A Job that an earlier deploy ran to its end has nothing new to show. */
export function hasLogToFollow(applied: AppliedObject): boolean {
  return isKind(applied, 'Job.batch') && !isJobFinished(applied.live)
}

/** Nothing that happens here affects the result: a log that cannot be read is simply not shown. */
export class JobLogFollower {
  readonly #job: AppliedObject
  readonly #options: JobLogOptions
  readonly #secrets: PodSecrets
  readonly #buffer = new JobLogBuffer()
  readonly #startedAt: number
  readonly #pods = new Map<string, Pod>()
  /** The ids of the containers that have ended, and whose whole log has been read. */
  readonly #finished = new Set<string>()
  #nextReadAt = 0
  #failedReads = 0
  #isReading = false
  #isDone = false
  #lastSource?: string

  constructor(job: AppliedObject, options: JobLogOptions) {
    this.#job = job
    this.#options = options
    this.#secrets = new PodSecrets(options.reporter.redactor)
    this.#startedAt = options.clock.now()
  }

  /** Whether there will be no more lines. */
  get isDone(): boolean {
    return this.#isDone
  }

  /** Starts a read if one is due. Once the Job has ended, one more read gets the rest. */
  update(pods: readonly Pod[], hasJobEnded: boolean, now: number): Promise<void>[] {
    for (const pod of pods) {
      const { uid } = pod.metadata
      if (this.#pods.has(uid) || this.#pods.size < MAX_PODS) this.#pods.set(uid, pod)
    }
    if (this.#isDone || this.#isReading || (!hasJobEnded && now < this.#nextReadAt)) return []
    const interval = Math.max((now - this.#startedAt) / AGE_TO_INTERVAL_RATIO, MIN_INTERVAL_MS)
    this.#nextReadAt = now + Math.min(interval, MAX_INTERVAL_MS)
    return [this.#read(hasJobEnded)]
  }

  async #read(hasJobEnded: boolean): Promise<void> {
    this.#isReading = true
    try {
      await withApiTimeLimit(this.#options, READ_TIME_LIMIT_MS, (api) =>
        this.#readAll(api, hasJobEnded),
      )
      this.#failedReads = 0
    } catch (error) {
      const isFinal = hasJobEnded || hasCode(error, 403) || ++this.#failedReads >= MAX_FAILED_READS
      const detail = error instanceof Error ? error.message : undefined
      if (isFinal && !this.#options.api.signal.aborted) this.#stop('its log cannot be read', detail)
    } finally {
      this.#isReading = false
      this.#isDone ||= hasJobEnded
    }
  }

  async #readAll(api: Api, hasJobEnded: boolean): Promise<void> {
    // The Job's own template leaves out injected containers, such as a mesh's proxy.
    const { initContainers = [], containers = [] } =
      (this.#job.live as Job).spec?.template.spec ?? {}
    for (const pod of this.#pods.values()) {
      for (const { name } of [...initContainers, ...containers]) {
        if (!this.#isDone) await this.#readContainer(api, pod, name, hasJobEnded)
      }
    }
  }

  async #readContainer(api: Api, pod: Pod, container: string, hasJobEnded: boolean): Promise<void> {
    const { reporter } = this.#options
    const { containerID = '', state } = containerStatusOf(pod, container) ?? {}
    const hasEnded = hasJobEnded || state?.terminated !== undefined
    // The pod's status can lag behind the Job's, so at the end every container is tried.
    if (this.#finished.has(containerID) || !(hasEnded || state?.running)) return

    const { name, namespace = '' } = pod.metadata
    const query = { container, limitBytes: MAX_JOB_LOG_BYTES }
    // A 400 or a 404 means that the container has not started, or has been removed.
    const log = await api.getPodLog(namespace, name, query, () => true).catch(ignoreCodes(400, 404))
    if (log === undefined || log.startsWith(LOG_UNAVAILABLE_PREFIX)) return

    if (log && !(await this.#registerSecrets(api, pod))) return
    const source = `pod ${name}, container ${container}`
    this.#show(source, this.#buffer.takeNewLines(source, log, hasEnded, reporter.redactor))
    if (this.#buffer.isFull) {
      this.#stop(`the rest of its log is not shown: see \`kubectl logs -n ${namespace} ${name}\``)
    }
    if (hasEnded && containerID) this.#finished.add(containerID)
  }

  /** Unlike a failure's evidence, this log is not worth showing if it cannot be fully redacted. */
  async #registerSecrets(api: Api, pod: Pod): Promise<boolean> {
    const wasRead = await this.#secrets.register(api, pod)
    const forbidden = this.#secrets.findForbiddenError(pod)
    if (wasRead && !forbidden) return true
    this.#stop(
      "its log is not shown, because its pod's Secrets could not be read to redact it",
      forbidden?.message,
    )
    return false
  }

  #show(source: string, lines: readonly string[]): void {
    if (lines.length === 0) return
    const object = toObjectRef(this.#job.ref)
    const { reporter } = this.#options
    if (source !== this.#lastSource) reporter.info({ object, message: `log of ${source}:` })
    this.#lastSource = source
    for (const message of lines) {
      reporter.emit({ type: 'output', source: `Job/${object.name}`, note: { object, message } })
    }
  }

  #stop(message: string, detail?: string): void {
    this.#isDone = true
    this.#options.reporter.info({ object: toObjectRef(this.#job.ref), message, detail })
  }
}
