import type { LiveObject } from '../model/object.js'
import type { ResourceRef, Api, Query } from './api.js'
import { ignoring } from './api-error.js'
import { collectionKey, isFetchedByName } from './resource.js'

const WORTH_A_LIST = 4

/**
 * Reads many objects in few requests: one page of a list, where it is likely to hold them. A
 * crowded namespace costs no more than that page, as whatever is not on it is asked for by name.
 */
export function createBatchReader(
  api: Api,
  addresses: readonly ResourceRef[],
): (address: ResourceRef) => Promise<LiveObject | undefined> {
  const wanted = new Map<string, number>()
  for (const key of addresses.map(collectionKey)) wanted.set(key, (wanted.get(key) ?? 0) + 1)
  const pages = new Map<string, ReturnType<typeof pageOf>>()

  return async (address) => {
    const key = collectionKey(address)
    const count = wanted.get(key) ?? 0
    if (count < WORTH_A_LIST || isFetchedByName(address.resource)) return api.get(address)
    const page = pages.get(key) ?? pageOf(api, address, 2 * count)
    pages.set(key, page)
    const { byName, whole } = await page
    return byName.get(address.name) ?? (whole ? undefined : api.get(address))
  }
}

async function pageOf(
  api: Api,
  { resource, namespace }: Query,
  limit: number,
): Promise<{ byName: Map<string, LiveObject>; whole: boolean }> {
  const query = { resource: { ...resource, definedInDeploy: false }, namespace }
  const page = await api.page(query, limit).catch(ignoring(403, 404, 405))
  return {
    byName: new Map(page?.items.map((item) => [item.metadata.name, item])),
    whole: page !== undefined && !page.next,
  }
}
