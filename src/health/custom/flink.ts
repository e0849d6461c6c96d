// Lyft's Flink operator goes back to the old job when an update fails, and then stays in the phase
// `DeployFailed` until it has a spec that is neither the failed one nor the running one. So the phase
// remains after the last good spec is restored. The status identifies both specs only by a hash of
// the Deployments that the operator would generate, which cannot be computed here.

import { dig, digList, digMap, digString, type JsonMap } from '../../model/json.js'
import type { Deployment } from '../../model/kinds.js'
import { groupKindOf, type LiveObject } from '../../model/object.js'
import type { Health, HealthContext } from '../core/health.js'

/** The fields of the spec that the operator copies to the status of the job that it has started. */
const JOB_FIELDS = ['jarName', 'parallelism', 'entryClass', 'programArgs']

// Long enough to list the application's Deployments.
const CHILD_LIST_MS = 5000

/**
 * Assesses a FlinkApplication that is in `DeployFailed` because of an update before this run, and
 * whose job may well be running the current spec. Returns undefined for any other object.
 */
export function assessEarlierFlinkFailure(
  object: LiveObject,
  context: HealthContext,
): Health | undefined {
  if (groupKindOf(object) !== 'FlinkApplication.flink.k8s.io') return undefined
  const { before } = context
  const isEarlierFailure =
    [before, object].every((each) => dig(each, 'status', 'phase') === 'DeployFailed') &&
    dig(before, 'status', 'failedDeployHash') === dig(object, 'status', 'failedDeployHash')
  const job = deployedJobOf(object)
  if (!isEarlierFailure || job.state !== 'RUNNING') return undefined
  const hasOtherJob = JOB_FIELDS.some(
    (field) => job[field] && job[field] !== dig(object, 'spec', field),
  )
  if (hasOtherJob || runsOtherImage(object, context)) return undefined

  const message = 'its job is running, but an earlier DeployFailed hides which spec that job has'
  const fallback = { afterMs: CHILD_LIST_MS, health: { state: 'Unverified', message } } as const
  return { state: 'Progressing', message: 'checking which version its job is running', fallback }
}

/** In blue-green mode, each version has its own job status. */
function deployedJobOf({ status }: LiveObject): JsonMap {
  const version = digList(status, 'versionStatuses').find(
    (each) => dig(each, 'versionHash') === dig(status, 'deployHash'),
  )
  return digMap(version ?? status, 'jobStatus')
}

function runsOtherImage(object: LiveObject, context: HealthContext): boolean {
  const deployHash = digString(object, 'status', 'deployHash')
  return (context.childrenOf(object) as Deployment[])
    .filter(({ kind }) => kind === 'Deployment')
    .filter(({ metadata }) => metadata.labels?.['flink-app-hash'] === deployHash)
    .map(({ spec }) => spec?.template.spec?.containers ?? [])
    .some((containers) => containers.every(({ image }) => image !== dig(object, 'spec', 'image')))
}
