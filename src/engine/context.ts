import { Api } from '../cluster/api.js'
import type { Client } from '../cluster/client.js'
import { Discovery } from '../cluster/discovery.js'
import { withTimeLimit } from '../model/abort.js'
import { formatDuration } from '../model/duration.js'
import type { Manifest } from '../model/manifest.js'
import type { Operation } from '../model/operation.js'
import { ProblemError } from '../model/problem.js'
import type { HelmImport } from '../release/helm-import.js'
import type { ReleaseLock } from '../release/lock.js'
import type { Settings } from '../settings/settings.js'
import type { Runtime } from './runtime.js'

/**
 * What a run has once it is connected to the cluster. Only this folder knows the whole type. Code in
 * other folders declares the few fields that it uses.
 */
export interface RunContext extends Runtime {
  settings: Settings
  client: Client
  /** The default namespace, for objects that do not specify one. */
  namespace: string
  /** Its requests are aborted at `endsAt`, or when the run is cancelled. */
  api: Api
  discovery: Discovery
  /** The deadline on the monotonic clock. */
  endsAt: number
  /** The files, links and folders of `manifests` that yielded no object. */
  skippedInputs?: string[]
  /** Set in the modes that write to a release. */
  lock?: ReleaseLock
  /** What `take-over` adds to the release record. */
  helmImport?: HelmImport
  /** Set while `take-over` moves a live Helm release. */
  isTakingOver?: boolean
  /** Set once it is decided, so that the whole run agrees. Read it with `findOperation`. */
  operation?: Operation
}

/** Runs one mode, such as `deploy` or `plan`. */
export type ModeRunner = (context: RunContext, manifests: Manifest[]) => Promise<void>

export function timeoutError(timeout: number, detail?: string): ProblemError {
  return new ProblemError({
    reason: 'Timeout',
    message: `the timeout of ${formatDuration(timeout)} has passed`,
    detail,
  })
}

/** Runs `work` with a deadline of its own, which may be later than that of `context`. */
export function withDeadline<T>(
  context: Omit<RunContext, 'api' | 'discovery' | 'endsAt'>,
  endsAt: number,
  work: (context: RunContext) => Promise<T>,
): Promise<T> {
  const { clock, client, settings, signal: parent } = context
  const expired = (): Error => timeoutError(settings.timeout, client.oldestPendingRequest)
  return withTimeLimit({ clock, milliseconds: endsAt - clock.now(), parent, expired }, (signal) => {
    const api = new Api(client, signal)
    return work({ ...context, api, discovery: new Discovery(api), endsAt })
  })
}
