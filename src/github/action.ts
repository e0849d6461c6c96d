import { once } from 'node:events'
import * as core from '@actions/core'
import { CANCELLED, reportException } from '../engine/report-exception.js'
import type { Runtime } from '../engine/runtime.js'
import { EventStream } from '../events/event-stream.js'
import { unlessCrashed } from '../model/crash.js'
import type { Phase } from '../model/outcome.js'
import type { Note } from '../model/problem.js'
import { readGitHubProvenance } from '../model/provenance.js'
import { parseSettings } from '../settings/parse.js'
import type { Settings } from '../settings/settings.js'
import { CANCEL_SOCKET_STATE, listenForCancel } from './cancel-socket.js'
import { postComment, type CommentRequest } from './comment.js'
import { findMaskingNotice } from './masking.js'
import { Publisher } from './publisher.js'

/** What the action needs from its process. Tests provide their own. */
export interface ActionContext extends Pick<Runtime, 'host' | 'clock' | 'random' | 'signal'> {
  /** Resolves with the first uncaught exception. */
  crash: Promise<unknown>
}

type Engine = (settings: Settings, runtime: Runtime) => Promise<void>

// When a job is cancelled, the runner allows 7.5 s, and the action promises its result within 5 s.
const ENGINE_GRACE_PERIOD_MS = 3500
const COMMENT_GRACE_PERIOD_MS = 2000
const COMMENT_TIMEOUT_MS = 30_000

/** Runs the engine as a workflow step, and publishes a result even after a crash or a cancellation. */
export async function runAction(engine: Engine, context: ActionContext): Promise<Phase> {
  const { clock, random } = context
  const canRequestIdToken = Boolean(context.host.env.ACTIONS_ID_TOKEN_REQUEST_URL)
  const host = { ...context.host, idToken: canRequestIdToken ? core.getIDToken : undefined }
  const stream = new EventStream(clock)
  const { reporter, result } = stream
  const publisher = new Publisher(stream, host, clock)
  publisher.start()

  const published = new AbortController()
  let settings: Settings | undefined
  try {
    settings = parseSettings(core.getInput)
    if (settings.token) reporter.redactor.addCredential(settings.token)
    const maskingNotice = findMaskingNotice(settings.kubeconfig)
    if (maskingNotice) reporter.notice(maskingNotice)
    const signal = AbortSignal.any([context.signal, published.signal])
    const provenance = readGitHubProvenance(host.env)
    const runtime = { host, reporter, result, clock, random, signal, provenance }
    await Promise.race([
      unlessCrashed(context.crash, engine(settings, runtime)),
      waitForGracePeriod(context, ENGINE_GRACE_PERIOD_MS, published.signal).then(() =>
        reportCancellationOnce(stream),
      ),
    ])
  } catch (error) {
    reportException(reporter, error)
  }
  let report = publisher.publish()
  // After a crash the engine may still be running. Stop it from making changes that the report omits.
  published.abort()

  if (settings && settings.comment !== 'never') {
    const { shortenPath } = publisher
    const warning = await postCommentWithTimeout({ report, settings, shortenPath }, context)
    if (warning) {
      publisher.warn(warning)
      report = publisher.publish()
    }
  }
  publisher.printResult(report)
  return report.phase
}

/** Lets the action's post step call `cancel`, for jobs in which no signal arrives. */
export function cancelFromPostStep(
  { host, random }: Pick<ActionContext, 'host' | 'random'>,
  cancel: () => void,
): void {
  if (!host.env.GITHUB_STATE) return
  try {
    core.saveState(CANCEL_SOCKET_STATE, listenForCancel(host.env, random, cancel))
  } catch {
    // The deploy does not depend on this: if the step is killed instead, its lock expires.
  }
}

/** Gives up after the timeout or, if the job is cancelled, after the much shorter grace period. */
async function postCommentWithTimeout(
  request: CommentRequest,
  context: ActionContext,
): Promise<Note | undefined> {
  const { host, clock } = context
  const controller = new AbortController()
  const { signal } = controller
  const abort = (): void => controller.abort()
  clock.sleep(COMMENT_TIMEOUT_MS, signal).then(abort, abort)
  waitForGracePeriod(context, COMMENT_GRACE_PERIOD_MS, signal).then(abort, abort)
  return postComment(request, { host, clock, signal }).finally(abort)
}

/** Resolves `milliseconds` after the job is cancelled. Rejects as soon as `stopWaiting` aborts. */
async function waitForGracePeriod(
  { clock, signal }: ActionContext,
  milliseconds: number,
  stopWaiting: AbortSignal,
): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort', { signal: stopWaiting })
  await clock.sleep(milliseconds, stopWaiting)
}

/** An engine that did not stop in time may or may not have reported the cancellation itself. */
function reportCancellationOnce({ reporter, result }: EventStream): void {
  const isReported = result.errors.some(({ problem }) => problem.reason === 'Cancelled')
  if (!isReported) reporter.error(CANCELLED)
}
