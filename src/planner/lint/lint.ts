// Warns about objects that the API server accepts but that cannot work, such as a Service that
// selects no pod. A warning is given only if neither the manifests nor the cluster explain the object.
import { ApiError } from '../../cluster/api-error.js'
import { withTimeLimit } from '../../model/abort.js'
import { type Note, ProblemError } from '../../model/problem.js'
import type { DesiredObject } from '../../plan/plan.js'
import type { Settings } from '../../settings/settings.js'
import { lintAutoscaler } from './autoscalers.js'
import { lintBackends } from './backends.js'
import {
  type ClusterReader,
  createClusterReader,
  type ReaderContext,
  LookupLimitError,
} from './cluster-reader.js'
import { lintCronJob } from './cron-jobs.js'
import { lintDaemonSet } from './daemon-sets.js'
import { LintScope, type LintRule } from './scope.js'
import { lintService } from './services.js'

const RULES: LintRule[] = [lintService, lintBackends, lintAutoscaler, lintCronJob, lintDaemonSet]

// A warning is not worth delaying a deploy for longer.
const TIME_LIMIT_MS = 10_000

/** Lints `objects` while `planning` runs, and warns once that has shown them to be valid. */
export function withLint<T>(
  context: ReaderContext & { settings: Pick<Settings, 'mode'> },
  objects: readonly DesiredObject[],
  planning: Promise<T>,
): Promise<T> {
  const { api, clock, reporter, settings } = context
  // Other modes apply stored objects, which the user cannot correct.
  if (settings.mode !== 'deploy' && settings.mode !== 'plan') return planning
  const expired = (): Error => new LookupLimitError()
  const limit = { clock, milliseconds: TIME_LIMIT_MS, parent: api.signal, expired }
  return withTimeLimit(limit, async (signal) => {
    const cluster = createClusterReader(context, signal)
    const [plan, warnings] = await Promise.all([planning, lint(objects, cluster)])
    for (const warning of warnings) reporter.warnOnce(warning)
    return plan
  })
}

/** Returns the warnings, in the order of the objects. The objects need not be valid. */
export async function lint(
  objects: readonly DesiredObject[],
  cluster: ClusterReader,
): Promise<Note[]> {
  const scope = new LintScope(objects, cluster)
  const results = objects.flatMap((object) => RULES.flatMap((rule) => rule(object, scope)))
  const warnings = await Promise.all(
    results.map((result) => Promise.resolve(result).catch(ignoreFailedLookup)),
  )
  return warnings.filter((warning) => warning !== undefined)
}

/** If the cluster cannot be read, for whatever reason, the object may be correct. */
function ignoreFailedLookup(error: unknown): undefined {
  if ([ApiError, ProblemError, LookupLimitError].some((type) => error instanceof type)) {
    return undefined
  }
  throw error
}
