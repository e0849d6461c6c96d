// Finds out which other releases an object belongs to.
import { stampedReleasesOf } from '../apply/stamps.js'
import type { Api } from '../cluster/api.js'
import { ApiError } from '../cluster/api-error.js'
import { idOfObject, type KubeObject, type ObjectId, objectIdOf } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import { ReleaseStore } from './store.js'

/** The members of each release, by its id. Undefined for a record that cannot be read. */
export type MembersByRelease = Map<string, Set<ObjectId> | undefined>

/** A release that has applied an object, and has not been seen to drop it. */
export interface Holder {
  releaseId: string
  /** False if its record cannot be read. */
  isCertain: boolean
}

/** Reads the records of the releases that have applied any of the objects and that `isOther` selects. */
export async function readOtherReleases(
  api: Api,
  objects: readonly KubeObject[],
  isOther: (releaseId: string) => boolean,
): Promise<MembersByRelease> {
  const ids = [...new Set(objects.flatMap(stampedReleasesOf))].filter(isOther)
  return new Map(
    await Promise.all(ids.map(async (id) => [id, await readMemberIds(api, id)] as const)),
  )
}

/** Returns the one of `releases` that holds the object, preferring one that certainly does. */
export function findHolder(live: KubeObject, releases: MembersByRelease): Holder | undefined {
  const stamped = stampedReleasesOf(live).filter((id) => releases.has(id))
  const certain = stamped.find((id) => releases.get(id)?.has(idOfObject(live)))
  const releaseId = certain ?? stamped.find((id) => !releases.get(id))
  return releaseId === undefined ? undefined : { releaseId, isCertain: certain !== undefined }
}

export function describeHolder({ releaseId, isCertain }: Holder): string {
  return isCertain
    ? `it belongs to release ${releaseId}`
    : `it may belong to release ${releaseId}, whose record could not be read`
}

async function readMemberIds(api: Api, releaseId: string): Promise<Set<ObjectId> | undefined> {
  const [namespace = '', name = ''] = releaseId.split('/')
  try {
    const { members } = await new ReleaseStore(namespace, name).read(api)
    return new Set(members.map(objectIdOf))
  } catch (error) {
    if (api.signal.aborted || !(error instanceof ApiError || error instanceof ProblemError)) {
      throw error
    }
    return undefined
  }
}
