// The second step of planning: reads what the cluster holds before the run writes anything.
import { explainRejection } from '../apply/rejection.js'
import type { Api } from '../cluster/api.js'
import { createBatchReader } from '../cluster/batch-reader.js'
import { qualifiedName } from '../cluster/resource.js'
import type { Reporter } from '../events/reporter.js'
import { readHealthRules } from '../health/assess.js'
import { findCelSyntaxError } from '../health/custom/cel.js'
import type { HealthRules } from '../health/custom/assess.js'
import { excludesStatus } from '../health/custom/plain-config.js'
import { formatFieldPath } from '../model/field-path.js'
import { isCustomResource } from '../model/kinds.js'
import type { Manifest } from '../model/manifest.js'
import type { KubeObject } from '../model/object.js'
import {
  isNewNamespace,
  locationOf,
  type ObjectSnapshot,
  type ResolvedObject,
} from '../plan/plan.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { registerSecret } from '../redact/register-secret.js'
import { autoscalingReader } from './autoscalers.js'
import { hasNulls, withoutDisallowedNulls, withoutNulls } from './schema/nulls.js'
import { createSchemaReader, type SchemaReader } from './schema/reader.js'
import { findStoredNulls, withStoredNulls } from './schema/stored-nulls.js'

export interface SnapshotContext {
  api: Api
  reporter: Reporter
  /** The default namespace, for objects that do not specify one. */
  namespace: string
}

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
    const { manifest } = object
    const body = isCustomResource(manifest.object) ? manifest.object : withoutNulls(manifest.object)
    return { ...object, manifest: { ...manifest, object: body }, rules: readHealthRules(body) }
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
  const readAutoscaling = autoscalingReader(api, objects)
  const schemas = createSchemaReader(api, objects)

  return async (object) => {
    const live = read(object.ref)
    const [before, autoscaling, rules, manifest] = await Promise.all([
      live,
      readAutoscaling(object, live),
      readRules(schemas, object),
      manifestWithoutNulls(schemas, object),
    ])
    registerSecret(reporter.redactor, before)
    const kept = before && manifestWithStoredNulls(reporter, object, before)
    return { ...object, ...autoscaling, manifest: kept ?? manifest, before, rules }
  }
}

/** A custom resource is assessed by the annotations and the schema of its CRD too. */
async function readRules(
  schemas: SchemaReader,
  { ref: { resource }, manifest: { object } }: ResolvedObject,
): Promise<HealthRules> {
  if (!isCustomResource(object)) return readHealthRules(object)
  const crd = await schemas.crdOf(resource)
  const rules = readHealthRules(object, crd)
  if (crd || resource.hasStatus) return rules
  return excludesStatus(await schemas.schemaOf(resource))
    ? { ...rules, isPlainConfig: true }
    : rules
}

async function manifestWithoutNulls(
  schemas: SchemaReader,
  { ref, manifest }: ResolvedObject,
): Promise<Manifest> {
  if (!hasNulls(manifest.object)) return manifest
  const object = isCustomResource(manifest.object)
    ? withoutDisallowedNulls(manifest.object, await schemas.schemaOf(ref.resource))
    : withoutNulls(manifest.object)
  return { ...manifest, object }
}

/** Returns undefined if no null has to keep its stored value. Warns about each one that does. */
function manifestWithStoredNulls(
  reporter: Reporter,
  object: ResolvedObject,
  live: KubeObject,
): Manifest | undefined {
  const { manifest } = object
  if (isCustomResource(manifest.object) || !hasNulls(manifest.object)) return undefined
  const nulls = findStoredNulls(manifest.object, live)
  if (nulls.length === 0) return undefined
  for (const { path, value } of nulls) {
    reporter.warnOnce({
      ...locationOf(object, path),
      message: `${formatFieldPath(path)} is null, but stays "${value}" until the pod spec changes: an earlier deploy stored it that way`,
      next: `set it to "${value}" to keep it, or delete the key to remove it, which replaces the pods.`,
    })
  }
  return { ...manifest, object: withoutNulls(withStoredNulls(manifest.object, nulls)) }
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
