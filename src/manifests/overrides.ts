import { dig, digList, digMap } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import { formatList } from '../model/text.js'
import { canonical, referenceHint, splitReference } from './image-reference.js'
import { containerImages, podSpecPaths } from './images.js'

interface Override {
  entry: string
  /** The canonical repository to look for. */
  from: string
  image: string
}

/** Applies the `images` input. Returns a problem for each entry that is bad or matches nothing. */
export function setImages(objects: KubeObject[], entries: string[]): Problem[] {
  const problems: Problem[] = []
  const refuse = (entry: string, what: string, next: string): void => {
    problems.push({ reason: 'InvalidInput', message: `images: "${entry}" ${what}`, next })
  }

  // Matched before any change, so that one entry never rewrites the result of another.
  const containers = objects.flatMap((object) =>
    containerImages(object).map(({ path, image }) => ({
      container: digMap(object, ...path.slice(0, -1)),
      repository: splitReference(image).repository,
    })),
  )
  const applied = new Map<string, Override>()

  for (const override of entries.map(parseOverride)) {
    const { entry, from, image } = override
    const hint = referenceHint(splitReference(image))
    const earlier = applied.get(from)
    const matches = containers.filter(({ repository }) => canonical(repository) === from)
    if (hint) refuse(entry, 'is not an image to deploy', hint)
    else if (earlier && earlier.image !== image) {
      refuse(entry, `replaces the same repository as "${earlier.entry}"`, 'keep one of them.')
    } else if (matches.length === 0) {
      const repositories = new Set(containers.map(({ repository }) => repository))
      refuse(entry, 'matches no container', unmatchedHint(override, [...repositories]))
    } else {
      applied.set(from, override)
      for (const { container } of matches) container.image = image
    }
  }
  return problems
}

function parseOverride(entry: string): Override {
  const equals = entry.indexOf('=')
  const image = entry.slice(equals + 1).trim()
  const old = equals < 0 ? image : entry.slice(0, equals).trim()
  return { entry, from: canonical(splitReference(old).repository), image }
}

function unmatchedHint({ from, image }: Override, repositories: string[]): string {
  if (repositories.length === 0) return 'remove it: the manifests have no containers.'
  const lastPart = (repository: string): unknown => repository.split('/').at(-1)
  const similar = repositories.find((repository) => lastPart(repository) === lastPart(from))
  return similar
    ? `the manifests use ${similar}; to replace that, write "${similar}=${image}".`
    : `name a whole repository that the manifests use (${formatList(repositories)}), or write old-repo=new-repo:tag.`
}

/** Applies the `image-pull-secrets` input. */
export function addPullSecrets(objects: KubeObject[], names: string[]): void {
  for (const object of objects) {
    for (const path of podSpecPaths(object)) {
      const podSpec = digMap(object, ...path)
      const present = digList(podSpec, 'imagePullSecrets')
      const added = [...new Set(names)]
        .filter((name) => !present.some((secret) => dig(secret, 'name') === name))
        .map((name) => ({ name }))
      if (added.length > 0) podSpec.imagePullSecrets = [...present, ...added]
    }
  }
}
