// Reads the user's checks and tries everything that they depend on, before the run writes anything.
import type { Manifest } from '../model/manifest.js'
import { objectIdOf } from '../model/object.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { InvalidValue } from '../settings/formats.js'
import { type Check, describeMistake, urlKeyOf } from './core/check.js'
import { registerHeaders } from './input/credentials.js'
import { readChecks } from './input/read.js'
import { usesStablePods } from './kinds/prometheus-query.js'
import { preflight } from './preflight.js'
import { listPodNames, type StablePodSources } from './step/stable-pods.js'
import type { SampleContext } from './targets/request.js'
import {
  isLongRunning,
  namespaceOf,
  type ResolvedCheck,
  resolveTarget,
  type RunManifests,
} from './targets/target.js'

/** What the `check` steps of one run share. */
export interface PreparedChecks extends StablePodSources {
  checks: ResolvedCheck[]
  /** The value of `$namespace`. */
  namespace: string
}

export interface PrepareContext extends SampleContext {
  namespace: string
}

/** Throws one error that lists every check that cannot work. */
export async function prepareChecks(
  context: PrepareContext,
  input: string,
  { manifests, updatesInPlace }: { manifests: readonly Manifest[]; updatesInPlace: boolean },
): Promise<PreparedChecks> {
  const { api, host, reporter } = context
  const warn = reporter.warning.bind(reporter)
  const written = await readChecks(input, { cwd: host.cwd, signal: api.signal, warn })
  for (const check of written) registerHeaders(reporter.redactor, check)

  const deployed = { manifests, namespace: context.namespace }
  const workloads = workloadsOf(deployed)
  const namespaces = new Set(Object.values(workloads).map((each) => namespaceOf(each, deployed)))
  const [only, other] = namespaces
  const namespace = only && !other ? only : context.namespace

  const { checks, problems } = resolveTargets(written, deployed)
  const preflights = checks.map((check) => preflight(context, check, { deployed, namespaces }))
  problems.push(...(await Promise.all(preflights)).flatMap((problem) => problem ?? []))
  if (problems.length > 0) throw new ProblemError(problems)

  const compared = updatesInPlace && checks.some(usesStablePods) ? Object.entries(workloads) : []
  const earlierPods = await Promise.all(
    compared.map(async ([id, workload]) => [id, await listPodNames(api, workload)] as const),
  )
  return { checks, workloads, namespace, earlierPods: Object.fromEntries(earlierPods) }
}

function resolveTargets(
  written: readonly Check[],
  deployed: RunManifests,
): { checks: ResolvedCheck[]; problems: Problem[] } {
  const problems: Problem[] = []
  const checks = written.flatMap((check) => {
    const target = resolveTarget(check.url, deployed)
    if (!(target instanceof InvalidValue)) return { ...check, target }
    const mistake = describeMistake(check, urlKeyOf(check), target.message)
    problems.push({ reason: 'InvalidInput', ...mistake, next: target.next })
    return []
  })
  return { checks, problems }
}

function workloadsOf(deployed: RunManifests): PreparedChecks['workloads'] {
  const entries = deployed.manifests
    .filter(({ object }) => isLongRunning(object))
    .map(({ object }) => {
      const metadata = { ...object.metadata, namespace: namespaceOf(object, deployed) }
      return [objectIdOf({ ...object, ...metadata }), { ...object, metadata }] as const
    })
  return Object.fromEntries(entries)
}
