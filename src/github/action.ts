import { once } from 'node:events'
import * as core from '@actions/core'
import { CANCELLED, reportException } from '../engine/report-error.js'
import type { Runtime } from '../engine/runtime.js'
import type { Clock } from '../model/clock.js'
import type { Host } from '../model/host.js'
import type { Phase } from '../model/outcome.js'
import { EventStream } from '../events/event-stream.js'
import type { Random } from '../model/random.js'
import { commentOf } from '../report/summary.js'
import { parseSettings } from '../settings/parse.js'
import type { Settings } from '../settings/settings.js'
import { comment } from './comment.js'
import { provenanceOf } from './provenance.js'
import { Publisher } from './publisher.js'

/** The process that the step runs in. */
export interface Step {
  host: Host
  clock: Clock
  random: Random
  /** Aborts when the job is cancelled. */
  signal: AbortSignal
  /** Settles with the first error that nothing caught. */
  crash: Promise<unknown>
}

type Engine = (settings: Settings, runtime: Runtime) => Promise<void>

// After a cancel the runner allows 7.5 s, and the result is promised within 5.
const ENGINE_GRACE = 3500
const COMMENT_GRACE = 2000
const COMMENT_LIMIT = 30_000

/** Runs the engine as a step of a workflow, and reports on every way out. */
export async function runAction(engine: Engine, step: Step): Promise<Phase> {
  const { clock, random, signal } = step
  const issuesTokens = Boolean(step.host.env.ACTIONS_ID_TOKEN_REQUEST_URL)
  const host = { ...step.host, idToken: issuesTokens ? core.getIDToken : undefined }
  const stream = new EventStream(clock)
  const { reporter, result } = stream
  const publisher = new Publisher(stream, host, clock)
  publisher.begin()

  const over = new AbortController()
  let settings: Settings | undefined
  try {
    settings = parseSettings(core.getInput)
    if (settings.token) reporter.redactor.addCredential(settings.token)
    const runtime = { host, reporter, result, clock, random, provenance: provenanceOf(host) }
    await Promise.race([
      engine(settings, { ...runtime, signal: AbortSignal.any([signal, over.signal]) }),
      step.crash.then((error) => {
        throw error
      }),
      graceOver(step, ENGINE_GRACE, over.signal).then(() => reportCancelled(stream)),
    ])
  } catch (error) {
    reportException(reporter, error)
  }
  let report = publisher.publish()
  // An engine that outlived a crash must not go on writing behind the report's back.
  over.abort()

  if (settings && settings.comment !== 'never') {
    const limit = new AbortController()
    const end = (): void => limit.abort()
    clock.sleep(COMMENT_LIMIT, limit.signal).then(end, end)
    graceOver(step, COMMENT_GRACE, limit.signal).then(end, end)
    const markdown = commentOf(report, publisher.shorten)
    const trouble = await comment(markdown, report, settings, { host, clock, signal: limit.signal })
    end()
    if (trouble) {
      publisher.warn(trouble)
      report = publisher.publish()
    }
  }
  publisher.finish(report)
  return report.phase
}

/** Resolves `grace` milliseconds after a cancel, and rejects once `unless` aborts. */
async function graceOver(
  { clock, signal }: Step,
  grace: number,
  unless: AbortSignal,
): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort', { signal: unless })
  await clock.sleep(grace, unless)
}

function reportCancelled({ reporter, result }: EventStream): void {
  if (!result.errors.some(({ problem }) => problem.reason === 'Cancelled'))
    reporter.error(CANCELLED)
}
