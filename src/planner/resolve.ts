// The first step of planning: gives each manifest its final name and namespace, and finds the API
// resource that serves its kind.
import type { Api } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { type Discovery, getCrdResources } from '../cluster/discovery.js'
import { type ApiResource, NAMESPACES } from '../cluster/resource.js'
import type { Reporter } from '../events/reporter.js'
import { manifestOf } from '../manifests/directives.js'
import { withoutDuplicates } from '../manifests/duplicates.js'
import { positionOf } from '../manifests/position.js'
import { limitHeapGrowthFor } from '../model/heap-growth.js'
import { isAppliedByDeploy, runsIn } from '../model/hook.js'
import type { Host } from '../model/host.js'
import { digMap } from '../model/json.js'
import { CRD, isCustomResource } from '../model/kinds.js'
import type { Manifest } from '../model/manifest.js'
import { groupKindOf, type KubeObject, objectRefOf } from '../model/object.js'
import { isHook, locationOf, resolvedObject, type ResolvedObject } from '../plan/plan.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { type Random, randomString } from '../model/random.js'
import { registerSecret } from '../redact/register-secret.js'
import type { Settings } from '../settings/settings.js'
import { withLiveImages } from './live-images.js'
import { placeInNamespaces, type ServedManifest } from './namespaces.js'
import { withVariablesTyped } from './schema/variable-types.js'

export interface ResolveContext {
  api: Api
  discovery: Discovery
  reporter: Reporter
  random: Random
  host: Pick<Host, 'cwd'>
  /** The default namespace, for objects that do not specify one. */
  namespace: string
  settings: Pick<Settings, 'mode' | 'namespace' | 'createNamespace' | 'overrideNamespace'>
}

// The API server's rules for `generateName`.
const SUFFIX_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789'
const SUFFIX_LENGTH = 5
const MAX_PREFIX_LENGTH = 58

/**
 * Resolves the manifests, and adds the run's namespace if `create-namespace` has to create it. A mode
 * that uses only some of the objects says which, and the others' kinds then need not be served.
 */
export async function resolveObjects(
  context: ResolveContext,
  manifests: readonly Manifest[],
  isUsed: (object: KubeObject) => boolean = () => true,
): Promise<ResolvedObject[]> {
  limitHeapGrowthFor(manifests.length)
  const { reporter, host, discovery, random } = context
  const normalized = manifests.map((manifest) => ({
    ...manifest,
    object: withoutStringData(manifest.object),
  }))
  // Unused Secrets count too, because pods may print their values.
  for (const { object } of normalized) registerSecret(reporter.redactor, object)

  const definedResources = normalized
    .filter(({ object }) => groupKindOf(object) === CRD)
    .flatMap(({ object }) => getCrdResources(object))
  const [namespace, ...results] = await Promise.all([
    namespaceToCreate(context, manifests),
    ...normalized.map(async (manifest): Promise<ServedManifest | Problem | undefined> => {
      const resource = await findResource(discovery, manifest.object, definedResources)
      if (resource) return { resource, manifest: withName(manifest, random) }
      if (!isUsed(manifest.object)) return undefined
      const problem = await unknownKindProblem(discovery, manifest)
      if (mayBeApplied(manifest, context.settings)) return problem
      reporter.warning({
        ...problem,
        reason: undefined,
        message: `this hook is skipped, because ${problem.message}`,
      })
      return undefined
    }),
  ])
  const problems = results.filter((result) => result !== undefined && 'reason' in result)
  if (problems.length > 0) throw new ProblemError(problems)

  const served = results.filter((result) => result !== undefined && 'resource' in result)
  const placed = placeInNamespaces(context, served).filter(({ manifest }) =>
    isUsed(manifest.object),
  )
  // Two manifests can turn out to be one object only now that their namespaces are known.
  const unique = new Set(
    withoutDuplicates(
      placed.map(({ manifest }) => manifest),
      host.cwd,
    ),
  )
  const objects = [
    ...(namespace ? [namespace] : []),
    ...placed.filter(({ manifest }) => unique.has(manifest)),
  ]
  // Which hooks are part of the run is decided later.
  for (const object of objects.filter((each) => !isHook(each))) {
    reporter.emit({ type: 'resolved', ...locationOf(object) })
  }
  return withLiveImages(context, await withVariablesTyped(context.api, objects))
}

function mayBeApplied(
  { object, directives: { hook } }: Manifest,
  { mode }: Pick<Settings, 'mode'>,
): boolean {
  return mode === 'rollback'
    ? !hook || runsIn(hook, 'rollback', 'delete')
    : isAppliedByDeploy(object)
}

async function findResource(
  discovery: Discovery,
  { apiVersion, kind }: KubeObject,
  definedResources: readonly ApiResource[],
): Promise<ApiResource | undefined> {
  return (
    definedResources.find(
      (defined) => defined.apiVersion === apiVersion && defined.kind === kind,
    ) ?? discovery.find(apiVersion, kind)
  )
}

function withName(manifest: Manifest, random: Random): Manifest {
  const { metadata } = manifest.object
  const name = metadata.name || generateName(metadata.generateName ?? '', random)
  return { ...manifest, object: { ...manifest.object, metadata: { ...metadata, name } } }
}

/** The name is generated here and not by the server, so that a retry cannot create a second object. */
function generateName(prefix: string, random: Random): string {
  return prefix.slice(0, MAX_PREFIX_LENGTH) + randomString(random, SUFFIX_LENGTH, SUFFIX_ALPHABET)
}

/**
 * Moves a Secret's `stringData` into `data`. The server records no owner in `data` for a key that
 * was sent as `stringData`, so a later apply could never remove that key.
 */
function withoutStringData(object: KubeObject): KubeObject {
  if (groupKindOf(object) !== 'Secret' || !object.stringData) return object
  const { stringData, ...secret } = object
  const encoded = Object.entries(digMap(object, 'stringData')).map(
    ([key, value]): [string, string] => [key, Buffer.from(String(value)).toString('base64')],
  )
  return { ...secret, data: { ...digMap(object, 'data'), ...Object.fromEntries(encoded) } }
}

async function unknownKindProblem(discovery: Discovery, manifest: Manifest): Promise<Problem> {
  const { apiVersion, kind } = manifest.object
  const otherVersion = await discovery.findInAnyVersion(apiVersion, kind)
  const advice = isCustomResource(manifest.object)
    ? 'check the spelling, and install its CRD first or add the CRD to the manifests.'
    : 'check the spelling of apiVersion and kind: `kubectl api-resources` lists them.'
  return {
    reason: 'InvalidManifest',
    object: objectRefOf(manifest.object),
    position: positionOf(manifest, [otherVersion ? 'apiVersion' : 'kind']),
    message: `the cluster does not serve kind ${kind} in ${apiVersion}`,
    next: otherVersion
      ? `change its apiVersion to ${otherVersion.apiVersion}, which the cluster serves.`
      : advice,
  }
}

async function namespaceToCreate(
  { api, settings, namespace: name }: ResolveContext,
  manifests: readonly Manifest[],
): Promise<ResolvedObject | undefined> {
  const isInManifests = manifests.some(
    ({ object }) => groupKindOf(object) === 'Namespace' && object.metadata.name === name,
  )
  const modeCreatesObjects = settings.mode !== 'watch' && settings.mode !== 'restart'
  if (!settings.createNamespace || !modeCreatesObjects || isInManifests) return undefined

  const ref = { resource: NAMESPACES, namespace: '', name }
  // A user who may not read namespaces could not create one either. If the namespace is missing,
  // the dry run reports that.
  const isMissing = await api
    .get(ref)
    .then((live) => !live || live.metadata.deletionTimestamp !== undefined, ignoreCodes(403))
  const manifest = manifestOf({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })
  return isMissing ? { ...resolvedObject(ref, manifest), addedForCreateNamespace: true } : undefined
}
