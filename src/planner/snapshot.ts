// The second step of planning: reads what the cluster holds before the run writes anything.
import memoize from 'memoize'
import { explainRejection } from '../apply/rejection.js'
import type { Api } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { createBatchReader } from '../cluster/batch-reader.js'
import { AUTOSCALERS, qualifiedName } from '../cluster/resource.js'
import type { Reporter } from '../events/reporter.js'
import { readHealthRules } from '../health/assess.js'
import { findCelSyntaxError } from '../health/custom/cel.js'
import { digString } from '../model/json.js'
import { isCustomResource } from '../model/kinds.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import {
  isKind,
  isNewNamespace,
  locationOf,
  type ObjectSnapshot,
  type ResolvedObject,
} from '../plan/plan.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { registerSecret } from '../redact/register-secret.js'
import { healthRulesReader } from './health-rules.js'

export interface SnapshotContext {
  api: Api
  reporter: Reporter
  /** The default namespace, for objects that do not specify one. */
  namespace: string
}

const SCALABLE_KINDS = [
  'Deployment.apps',
  'StatefulSet.apps',
  'ReplicaSet.apps',
  'ReplicationController',
]

/** Reads each object's live state, whether an autoscaler targets it, and its health rules. */
export async function takeSnapshot(
  context: SnapshotContext,
  objects: readonly ResolvedObject[],
): Promise<ObjectSnapshot[]> {
  const results = await Promise.allSettled(objects.map(snapshotReader(context, objects)))
  const newNamespaces = results
    .flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
    .filter(isNewNamespace)
    .map(({ ref }) => ref.name)

  const problems: Problem[] = []
  const snapshots = objects.map((object, index): ObjectSnapshot => {
    const result = results[index]
    if (result?.status === 'fulfilled') return result.value
    // A failed read in a new namespace is no error: the permission may be granted when it is created.
    if (!newNamespaces.includes(object.ref.namespace)) {
      problems.push(explainRejection(result?.reason, object, context.namespace))
    }
    return { ...object, rules: readHealthRules(object.manifest.object) }
  })
  problems.push(...snapshots.flatMap((snapshot) => invalidRuleProblem(snapshot) ?? []))
  if (problems.length > 0) throw new ProblemError(problems)
  return snapshots
}

/** Returns a function that reads one of `objects`, and shares its requests with the others. */
function snapshotReader(
  { api, reporter }: SnapshotContext,
  objects: readonly ResolvedObject[],
): (object: ResolvedObject) => Promise<ObjectSnapshot> {
  const read = createBatchReader(
    api,
    objects.map(({ ref }) => ref),
  )
  const autoscalersIn = memoize((namespace: string) => listAutoscalers(api, namespace))
  const readRules = healthRulesReader(api, objects)
  const plannedAutoscalers = objects
    .filter((object) => isKind(object, 'HorizontalPodAutoscaler.autoscaling'))
    .map(({ manifest }) => manifest.object)

  return async (object) => {
    const { ref, manifest } = object
    const isCustom = isCustomResource(manifest.object)
    const isScalable = (isCustom && ref.namespace !== '') || isKind(object, ...SCALABLE_KINDS)
    const [before, liveAutoscalers, rules] = await Promise.all([
      read(ref),
      isScalable ? autoscalersIn(ref.namespace) : [],
      readRules(object),
    ])
    registerSecret(reporter.redactor, before)
    const targetsObject = (autoscaler: KubeObject): boolean => hasScaleTarget(autoscaler, object)
    const autoscaled =
      plannedAutoscalers.some(targetsObject) || liveAutoscalers?.some(targetsObject)
    return { ...object, before, autoscaled, rules }
  }
}

/** Returns undefined if autoscalers cannot be listed. */
async function listAutoscalers(api: Api, namespace: string): Promise<KubeObject[] | undefined> {
  const page = await api.list({ resource: AUTOSCALERS, namespace }).catch(ignoreCodes(403, 404))
  return page?.items
}

function hasScaleTarget(autoscaler: KubeObject, { ref, manifest }: ResolvedObject): boolean {
  const target = (field: string): string =>
    digString(autoscaler, 'spec', 'scaleTargetRef', field) ?? ''
  const kind = groupKindOf({
    apiVersion: target('apiVersion') || manifest.object.apiVersion,
    kind: target('kind'),
  })
  const hasSameName = target('name') === ref.name && autoscaler.metadata.namespace === ref.namespace
  return hasSameName && kind === groupKindOf(manifest.object)
}

/** Rules in the manifests were checked when the files were read. Rules on a live CRD were not. */
function invalidRuleProblem(snapshot: ObjectSnapshot): Problem | undefined {
  const { readyWhen, failedWhen } = snapshot.rules
  const error = [readyWhen, failedWhen]
    .map((rule) => rule && findCelSyntaxError(rule))
    .find(Boolean)
  if (!error) return undefined
  return {
    ...locationOf(snapshot),
    reason: 'InvalidManifest',
    message: 'a health rule on its CRD is not valid CEL',
    detail: error,
    next: `fix the kube-rollout annotations of CRD ${qualifiedName(snapshot.ref.resource)}.`,
  }
}
