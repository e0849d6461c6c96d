// Applies the `keep-images` input. It changes the manifests, so that a revision stores the images
// that really ran, and a rollback to it restores them.
import type { Api } from '../cluster/api.js'
import type { Reporter } from '../events/reporter.js'
import { findImagesToKeep } from '../manifests/images/keep.js'
import { replaceAt } from '../model/json.js'
import { locationOf, type ResolvedObject } from '../plan/plan.js'
import { readExisting } from './existing.js'

/** Gives each of the manifests' `keptImages` its live tag and digest. */
export async function withLiveImages(
  { api, reporter }: { api: Api; reporter: Reporter },
  objects: readonly ResolvedObject[],
): Promise<ResolvedObject[]> {
  const keeping = objects.filter(({ manifest }) => manifest.keptImages?.length)
  const existing = await readExisting(api, keeping)
  const liveObjects = new Map(existing.map(({ object, live }) => [object, live]))
  return objects.map((resolved) => {
    const live = liveObjects.get(resolved)
    if (!live) return resolved
    let { object } = resolved.manifest
    for (const { path, container, image } of findImagesToKeep(resolved.manifest, live)) {
      object = replaceAt(object, path, image)
      reporter.info({
        ...locationOf(resolved, path),
        message: `container "${container}" keeps its live image, ${image}`,
      })
    }
    return { ...resolved, manifest: { ...resolved.manifest, object } }
  })
}
