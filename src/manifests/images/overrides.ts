import { findContainerImages } from '../../model/containers.js'
import { digMap, type FieldPath } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { normalizeRepository, validateImageReference, parseImageReference } from './reference.js'

/** One parsed entry of the `images` input. */
interface ImageOverride {
  entry: string
  /** The normalized name of the repository to replace. A prefix ends in `/*`. */
  oldRepository: string
  image: string
}

export interface ImageResult {
  /** One for each invalid or unmatched entry. */
  problems: Problem[]
  /** For each object, the paths of the images that no entry names. */
  unnamed: Map<KubeObject, FieldPath[]>
}

const WILDCARD = '/*'

/** Applies the `images` input. A whole name wins over a prefix, and a longer prefix over a shorter one. */
export function setImages(objects: KubeObject[], entries: string[]): ImageResult {
  const repositories = objects
    .flatMap(findContainerImages)
    .map(({ image }) => parseImageReference(image).repository)
  const { overrides, problems } = parseOverrides(entries, [...new Set(repositories)])
  const specificity = ({ oldRepository }: ImageOverride): number =>
    isPrefix(oldRepository) ? oldRepository.length : Number.MAX_SAFE_INTEGER
  overrides.sort((a, b) => specificity(b) - specificity(a))

  const unnamed = new Map<KubeObject, FieldPath[]>()
  for (const object of objects) {
    const paths: FieldPath[] = []
    for (const { path, image } of findContainerImages(object)) {
      const { repository } = parseImageReference(image)
      const override = overrides.find((each) => matches(each, repository))
      if (override) digMap(object, ...path.slice(0, -1)).image = imageFor(override, repository)
      else paths.push(path)
    }
    unnamed.set(object, paths)
  }
  return { problems, unnamed }
}

function parseOverrides(
  entries: string[],
  repositories: string[],
): { overrides: ImageOverride[]; problems: Problem[] } {
  const problems: Problem[] = []
  const addProblem = (entry: string, description: string, next: string): void => {
    problems.push({ reason: 'InvalidInput', message: `images: "${entry}" ${description}`, next })
  }
  const valid = new Map<string, ImageOverride>()
  for (const override of entries.map(parseOverride)) {
    const { entry, oldRepository, image } = override
    const fix = validateOverride(override)
    const earlier = valid.get(oldRepository)
    if (fix) addProblem(entry, 'is not a valid image to deploy', fix)
    else if (earlier && earlier.image !== image) {
      addProblem(entry, `replaces the same repository as "${earlier.entry}"`, 'keep one of them.')
    } else if (!repositories.some((repository) => matches(override, repository))) {
      addProblem(entry, 'matches no container', suggestRepository(override, repositories))
    } else valid.set(oldRepository, override)
  }
  return { overrides: [...valid.values()], problems }
}

function parseOverride(entry: string): ImageOverride {
  const equals = entry.indexOf('=')
  const image = entry.slice(equals + 1).trim()
  const oldImage = equals < 0 ? image : entry.slice(0, equals).trim()
  const { repository } = parseImageReference(oldImage)
  // With a single component after it, `docker.io/` would be read as `docker.io/library/`.
  const oldRepository = isPrefix(repository)
    ? normalizeRepository(repository + WILDCARD).slice(0, -WILDCARD.length)
    : normalizeRepository(repository)
  return { entry, oldRepository, image }
}

/** Returns how to fix the entry, or undefined if it is valid. */
function validateOverride({ entry, oldRepository, image }: ImageOverride): string | undefined {
  const reference = parseImageReference(image)
  if (!entry.includes('*')) return validateImageReference(reference)
  const arePrefixes = isPrefix(oldRepository) && isPrefix(reference.repository)
  if (!arePrefixes || entry.startsWith('*') || reference.repository.slice(0, -1).includes('*')) {
    return 'use * only for the whole rest of a name, as in ghcr.io/acme/*:tag or old/*=new/*:tag.'
  }
  if (reference.digest) return 'use a tag with *, because each image has its own digest.'
  return validateImageReference({
    ...reference,
    repository: reference.repository.replace('*', 'x'),
  })
}

function isPrefix(repository: string): boolean {
  return repository.endsWith(WILDCARD)
}

function matches({ oldRepository }: ImageOverride, repository: string): boolean {
  const normalized = normalizeRepository(repository)
  return isPrefix(oldRepository)
    ? normalized.startsWith(oldRepository.slice(0, -1))
    : normalized === oldRepository
}

function imageFor({ oldRepository, image }: ImageOverride, repository: string): string {
  return image.replace('*', () => normalizeRepository(repository).slice(oldRepository.length - 1))
}

function suggestRepository(
  { oldRepository, image }: ImageOverride,
  repositories: string[],
): string {
  if (repositories.length === 0) {
    return 'remove the entry, because the manifests have no containers.'
  }
  if (isPrefix(oldRepository)) {
    return `use the start of a repository in the manifests (${formatList(repositories)}).`
  }
  const lastComponent = (repository: string): unknown => repository.split('/').at(-1)
  const similar = repositories.find(
    (repository) => lastComponent(repository) === lastComponent(oldRepository),
  )
  return similar
    ? `the manifests use ${similar}; to replace that repository, write "${similar}=${image}".`
    : `use the full name of a repository in the manifests (${formatList(repositories)}), or write old-repo=new-repo:tag.`
}
