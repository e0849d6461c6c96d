import { findContainerImages } from '../model/containers.js'
import type { ImageChange } from '../model/live-state.js'
import type { KubeObject } from '../model/object.js'

/** Pairs containers by name, and lists each distinct pair once. Undefined if `after` has no image. */
export function imageChangesOf(
  before: KubeObject | undefined,
  after: KubeObject,
): ImageChange[] | undefined {
  const previous = before ? findContainerImages(before) : []
  const changes = findContainerImages(after).map(({ container, image: to }) => {
    // In a custom resource, several pod specs can have containers of the same name.
    const namesakes = previous.filter((each) => each.container === container)
    const from = (namesakes.find(({ image }) => image === to) ?? namesakes[0])?.image
    return [`${from ?? ''} ${to}`, { from, to }] as const
  })
  return changes.length > 0 ? [...new Map(changes).values()] : undefined
}
