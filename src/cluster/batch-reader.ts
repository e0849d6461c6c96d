import memoize from 'memoize'
import type { LiveObject } from '../model/object.js'
import type { ResourceRef, Api, Query } from './api.js'
import { ignoreCodes } from './api-error.js'
import { collectionKey, isFetchedByName } from './resource.js'

/** With fewer objects of one kind in one namespace than this, each is fetched by name. */
const MIN_OBJECTS_TO_LIST = 4

interface FirstPage {
  objectsByName: Map<string, LiveObject>
  /** The page is the whole list, so an object that is not on it does not exist. */
  isComplete: boolean
}

/**
 * Returns a function that reads any of `refs`, using few requests in total. Where several share a
 * kind and namespace, it lists one page, which is likely to contain them all. It never lists a
 * second page, however large the namespace is: objects missing from the first are fetched by name.
 */
export function createBatchReader(
  api: Api,
  refs: readonly ResourceRef[],
): (ref: ResourceRef) => Promise<LiveObject | undefined> {
  const counts = new Map<string, number>()
  for (const key of refs.map(collectionKey)) counts.set(key, (counts.get(key) ?? 0) + 1)
  const getFirstPage = memoize((query: Query, limit: number) => listFirstPage(api, query, limit), {
    cacheKey: ([query]) => collectionKey(query),
  })

  return async (ref) => {
    const count = counts.get(collectionKey(ref)) ?? 0
    if (count < MIN_OBJECTS_TO_LIST || isFetchedByName(ref.resource)) return api.get(ref)
    const { objectsByName, isComplete } = await getFirstPage(ref, 2 * count)
    return objectsByName.get(ref.name) ?? (isComplete ? undefined : api.get(ref))
  }
}

/** If listing is forbidden or unsupported, the page is empty and marked incomplete. */
async function listFirstPage(
  api: Api,
  { resource, namespace }: Query,
  limit: number,
): Promise<FirstPage> {
  // The kind's CRD may not have been applied yet, so a 404 must not be retried.
  const query = { resource: { ...resource, definedInDeploy: false }, namespace }
  const page = await api.listPage(query, limit).catch(ignoreCodes(403, 404, 405))
  return {
    objectsByName: new Map(page?.items.map((item) => [item.metadata.name, item])),
    isComplete: page !== undefined && !page.continueToken,
  }
}
