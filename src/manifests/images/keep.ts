import { isDeepStrictEqual } from 'node:util'
import { type ContainerImage, findContainerImages } from '../../model/containers.js'
import type { Manifest } from '../../model/manifest.js'
import type { KubeObject } from '../../model/object.js'
import { normalizeRepository, parseImageReference } from './reference.js'

/** Returns the live image for each of the `keptImages` that differs from it only in its tag or digest. */
export function findImagesToKeep(
  { object, keptImages = [] }: Pick<Manifest, 'object' | 'keptImages'>,
  live: KubeObject,
): ContainerImage[] {
  const liveImages = findContainerImages(live)
  return findContainerImages(object)
    .filter(({ path }) => keptImages.some((kept) => isDeepStrictEqual(kept, path)))
    .flatMap((written) => {
      const { image } = findCounterpart(written, liveImages) ?? written
      return image === written.image ? [] : { ...written, image }
    })
}

/**
 * Containers are matched by name, because their order may change. Names can repeat among the pod
 * specs of a custom resource, and the container at the same path is then the best match.
 */
function findCounterpart(
  written: ContainerImage,
  liveImages: readonly ContainerImage[],
): ContainerImage | undefined {
  const matches = liveImages.filter(
    (live) => live.container === written.container && repositoryOf(live) === repositoryOf(written),
  )
  return matches.find(({ path }) => isDeepStrictEqual(path, written.path)) ?? matches[0]
}

function repositoryOf({ image }: ContainerImage): string {
  return normalizeRepository(parseImageReference(image).repository)
}
