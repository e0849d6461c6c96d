import { dig, digList, digMap } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import { formatList } from '../model/text.js'
import {
  normalizeRepository,
  validateImageReference,
  parseImageReference,
} from './image-reference.js'
import { findContainerImages, findPodSpecPaths } from './containers.js'

/** One parsed entry of the `images` input. */
interface ImageOverride {
  entry: string
  /** The normalized name of the repository to replace. */
  oldRepository: string
  image: string
}

/** Applies the `images` input. Returns a problem for each invalid or unmatched entry. */
export function setImages(objects: KubeObject[], entries: string[]): Problem[] {
  const problems: Problem[] = []
  const addProblem = (entry: string, description: string, next: string): void => {
    problems.push({ reason: 'InvalidInput', message: `images: "${entry}" ${description}`, next })
  }

  // Repositories are read before any change, so that one entry never rewrites another's result.
  const containers = objects.flatMap((object) =>
    findContainerImages(object).map(({ path, image }) => ({
      container: digMap(object, ...path.slice(0, -1)),
      repository: parseImageReference(image).repository,
    })),
  )
  const applied = new Map<string, ImageOverride>()

  for (const override of entries.map(parseOverride)) {
    const { entry, oldRepository, image } = override
    const fix = validateImageReference(parseImageReference(image))
    const earlier = applied.get(oldRepository)
    const matches = containers.filter(
      ({ repository }) => normalizeRepository(repository) === oldRepository,
    )
    if (fix) addProblem(entry, 'is not a valid image to deploy', fix)
    else if (earlier && earlier.image !== image) {
      addProblem(entry, `replaces the same repository as "${earlier.entry}"`, 'keep one of them.')
    } else if (matches.length === 0) {
      const repositories = new Set(containers.map(({ repository }) => repository))
      addProblem(entry, 'matches no container', suggestRepository(override, [...repositories]))
    } else {
      applied.set(oldRepository, override)
      for (const { container } of matches) container.image = image
    }
  }
  return problems
}

function parseOverride(entry: string): ImageOverride {
  const equals = entry.indexOf('=')
  const image = entry.slice(equals + 1).trim()
  const oldImage = equals < 0 ? image : entry.slice(0, equals).trim()
  return {
    entry,
    oldRepository: normalizeRepository(parseImageReference(oldImage).repository),
    image,
  }
}

function suggestRepository(
  { oldRepository, image }: ImageOverride,
  repositories: string[],
): string {
  if (repositories.length === 0) {
    return 'remove the entry, because the manifests have no containers.'
  }
  const lastComponent = (repository: string): unknown => repository.split('/').at(-1)
  const similar = repositories.find(
    (repository) => lastComponent(repository) === lastComponent(oldRepository),
  )
  return similar
    ? `the manifests use ${similar}; to replace that repository, write "${similar}=${image}".`
    : `use the full name of a repository in the manifests (${formatList(repositories)}), or write old-repo=new-repo:tag.`
}

/** Applies the `image-pull-secrets` input by adding the missing names to every pod spec. */
export function addPullSecrets(objects: KubeObject[], names: string[]): void {
  for (const object of objects) {
    for (const path of findPodSpecPaths(object)) {
      const podSpec = digMap(object, ...path)
      const existing = digList(podSpec, 'imagePullSecrets')
      const added = [...new Set(names)]
        .filter((name) => !existing.some((secret) => dig(secret, 'name') === name))
        .map((name) => ({ name }))
      if (added.length > 0) podSpec.imagePullSecrets = [...existing, ...added]
    }
  }
}
