// Finds out whether a check can work, without calling the app. Only a definite answer refuses the
// run, because what is down now, or not deployed yet, may be up by the time the check runs.
import { lookup } from 'node:dns/promises'
import type { Api } from '../cluster/api.js'
import { hasCode } from '../cluster/api-error.js'
import { openPortForward, TunnelError } from '../cluster/port-forward.js'
import { parseMissingPermission } from '../cluster/problems.js'
import { PODS } from '../cluster/resource.js'
import { unlessAborted } from '../model/abort.js'
import type { Problem } from '../model/problem.js'
import { suggest } from '../model/suggest.js'
import { describeMistake, type PrometheusCheck, urlKeyOf } from './core/check.js'
import { type Sample, UnreachableError } from './core/sample.js'
import { samplePrometheus } from './kinds/prometheus.js'
import { usesNewPods, usesStablePods } from './kinds/prometheus-query.js'
import { chooseBackend, type SampleContext, toUnknownSample } from './targets/request.js'
import {
  type CheckTarget,
  type ResolvedCheck,
  type RunManifests,
  servicesOf,
  toLiveTarget,
} from './targets/target.js'

// The API server checks permissions first, so a 404 for this pod shows that the request is allowed.
const MISSING_POD = 'kube-rollout-permission-check'

/** `namespaces` are those of the run's workloads. Returns the reason to refuse the check, if any. */
export async function preflight(
  context: SampleContext,
  check: ResolvedCheck,
  { deployed, namespaces }: { deployed: RunManifests; namespaces: ReadonlySet<string> },
): Promise<Problem | undefined> {
  const refuse = (message: string, next?: string, key = urlKeyOf(check)): Problem => ({
    reason: 'InvalidInput',
    ...describeMistake(check, key, message),
    next,
  })
  let sample: Sample | undefined
  try {
    if (usesNewPods(check) || usesStablePods(check)) {
      await Promise.all([...namespaces].map((namespace) => listOnePod(context.api, namespace)))
    }
    if (check.target.type === 'runner') await tryHostName(context.api, check.url, deployed)
    else await tryPermissions(context, check.target)
    if (check.kind === 'prometheus') sample = await tryQuery(context, check, deployed)
  } catch (error) {
    const permission = missingPermissionOf(error)
    if (permission) {
      const problem = refuse(
        `the deployer may not ${permission}`,
        'grant it the Checks rules in docs/permissions.md.',
      )
      return { ...problem, reason: 'Forbidden' }
    }
    if (error instanceof UnreachableError && error.fix) return refuse(error.message, error.fix)
    sample = toUnknownSample(error)
  }

  if (sample?.invalidKey) return refuse(sample.summary, sample.next, sample.invalidKey)
  const { target } = check
  const isDeployedNow =
    target.type !== 'runner' &&
    servicesOf(deployed).some(({ metadata }) => metadata.name === target.name)
  if (sample?.outcome === 'unknown' && !isDeployedNow) {
    context.reporter.warning({
      ...describeMistake(check, urlKeyOf(check), `"${check.name}" cannot be sampled at the moment`),
      detail: sample.summary,
      next: sample.next,
    })
  }
  return undefined
}

/** A host without a dot is nearly always meant as a Service, unless the runner knows it. */
async function tryHostName(
  api: Api,
  url: string | undefined,
  deployed: RunManifests,
): Promise<void> {
  const host = url && new URL(url).hostname
  if (!host || /[.:]/.test(host)) return
  const isKnown = lookup(host).then(
    () => true,
    () => false,
  )
  if (await unlessAborted(api.signal, isKnown)) return
  const names = servicesOf(deployed).map(({ metadata }) => metadata.name)
  const suggestion = suggest(host, names)
  throw new UnreachableError(
    `${host} is neither a Service in the manifests nor a host that the runner knows`,
    suggestion
      ? `did you mean ${suggestion}?`
      : `for another Service in the cluster, write ${host}.NAMESPACE.svc.`,
  )
}

async function tryPermissions(
  context: SampleContext,
  target: Exclude<CheckTarget, { type: 'runner' }>,
): Promise<void> {
  const { api } = context
  const { namespace, port } = target
  await listOnePod(api, namespace)
  // A Role may allow port-forwarding to named pods only, so a real pod is preferred.
  const lookedUp = target.type === 'service' ? chooseBackend(context, target, 0) : undefined
  const backend = await lookedUp?.catch(() => undefined)
  const pod = backend?.pod.metadata.name ?? MISSING_POD
  await openPortForward(api, { namespace, pod, port: backend?.port ?? port }, api.signal).then(
    (tunnel) => tunnel.on('error', () => undefined).destroy(),
    (error: unknown) => {
      if (!(error instanceof TunnelError && error.status === 404)) throw error
    },
  )
  await lookedUp
}

function listOnePod(api: Api, namespace: string): Promise<unknown> {
  return api.listPage({ resource: PODS, namespace }, 1)
}

/** There are no new pods yet, so no data is the expected answer. */
function tryQuery(
  context: SampleContext,
  check: ResolvedCheck<PrometheusCheck>,
  { namespace }: RunManifests,
): Promise<Sample> {
  return samplePrometheus(
    context,
    { ...check, target: toLiveTarget(check.target), noData: 'pass' },
    { turn: 0, variables: { namespace, pods: [], stablePods: [] } },
  )
}

function missingPermissionOf(error: unknown): string | undefined {
  if (hasCode(error, 403)) return parseMissingPermission(error) ?? error.operation
  const isForbidden = error instanceof TunnelError && error.status === 403
  return isForbidden ? (error.missingPermission ?? 'open a port-forward') : undefined
}
