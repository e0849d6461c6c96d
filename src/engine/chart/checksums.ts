// A chart restarts pods by putting a checksum of their configuration in the pod template. If it
// covers a generated value, it changes although the configuration has not. It then keeps its live value.
import { isDeepStrictEqual } from 'node:util'
import { hasConfigChanged, refersToConfig } from '../../manifests/chart/random/config-changes.js'
import { type ComparedField, findRandomFields } from '../../manifests/chart/random/fields.js'
import { findChecksums, keepLiveText, withLiveTexts } from '../../manifests/chart/random/keep.js'
import { isConfig } from '../../model/kinds.js'
import { idOfObject, type KubeObject, objectIdOf } from '../../model/object.js'
import { ProblemError } from '../../model/problem.js'
import { liveRevision } from '../../release/history.js'
import { ReleaseStore } from '../../release/store.js'
import type { RenderContext } from './context.js'
import { objectsOf, readLive, refOf } from './objects.js'
import type { ClusterRenderer } from './renderer.js'

/**
 * Returns the checksums that cover one of `secrets`, which the chart looks up, and that differ from
 * the live ones. An install evaluates the Secret's template twice, so its checksum is of a password
 * that was never stored, and the next render would restart the pods.
 */
export async function findChecksumsOfLookups(
  context: RenderContext,
  renderer: ClusterRenderer,
  { objects, secrets }: Record<'objects' | 'secrets', readonly KubeObject[]>,
): Promise<ComparedField[]> {
  if (secrets.length === 0) return []
  const checksums = objects.flatMap(findChecksums)
  const liveOf = await readLive(
    context,
    checksums.map(({ object }) => object),
  )
  const differing = withLiveTexts(checksums, liveOf).filter(
    ({ first, live }) => live && live !== first,
  )
  if (differing.length === 0) return []

  const covering = await renderer
    .renderWithout(secrets.map((secret) => refOf(context, secret)))
    .then(
      (without) => findRandomFields(objects, objectsOf(without)),
      (error: unknown) => {
        // The chart requires the Secret, and so has not generated it.
        const reason = error instanceof ProblemError && error.problems[0]?.reason
        if (reason === 'InvalidManifest') return []
        throw error
      },
    )
  return differing.filter(({ object, path }) =>
    covering.some((field) => field.object === object && isDeepStrictEqual(field.path, path)),
  )
}

/** Keeps a checksum unless what its pods read has changed. `secrets` are those with generated values. */
export async function keepChecksums(
  context: RenderContext,
  checksums: readonly ComparedField[],
  { objects, secrets }: Record<'objects' | 'secrets', readonly KubeObject[]>,
): Promise<void> {
  if (checksums.length === 0) return
  // Pods that read none of these Secrets may get one through the API.
  const mayCover = ({ object }: ComparedField, config: KubeObject): boolean =>
    refersToConfig(object, config) ||
    (secrets.includes(config) && !secrets.some((secret) => refersToConfig(object, secret)))
  const changed = await findChangedConfigs(
    context,
    objects.filter(
      (config) => isConfig(config) && checksums.some((each) => mayCover(each, config)),
    ),
  )
  for (const checksum of checksums) {
    if (!changed.some((config) => mayCover(checksum, config))) keepLiveText(checksum)
  }
}

async function findChangedConfigs(
  context: RenderContext,
  configs: readonly KubeObject[],
): Promise<KubeObject[]> {
  const [liveOf, stored] = await Promise.all([
    readLive(context, configs),
    readLastCompleted(context),
  ])
  const storedById = new Map(stored.map((object) => [idOfObject(object), object]))
  return configs.filter((config) => {
    const live = liveOf(config)
    // A hook may have been deleted after it ran, and so says nothing about running pods.
    if (!live && config.metadata.annotations?.['helm.sh/hook']) return false
    const completed = storedById.get(objectIdOf(refOf(context, config)))
    return hasConfigChanged(config, { live, completed })
  })
}

async function readLastCompleted({
  api,
  namespace,
  settings,
}: RenderContext): Promise<KubeObject[]> {
  const store = new ReleaseStore(namespace, settings.release ?? '')
  const revision = liveRevision(await store.read(api))
  if (!revision || (await store.isDamaged(api, revision))) return []
  return store.loadObjects(api, revision)
}
