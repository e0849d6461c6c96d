// A gateway or a login page can answer in place of the API server, with any status and any body.
// These checks recognize the API's own responses, so that nothing else is read as the cluster's state.

import { dig, digString, isMap } from '../model/json.js'

/** Whether a body is an object of this kind. */
export function isObjectOfKind(kind: string, body: unknown): boolean {
  return digString(body, 'kind') === kind && hasName(body)
}

export function isStatus(body: unknown): boolean {
  return digString(body, 'kind') === 'Status'
}

/** Depending on the kind and its finalizers, a delete returns a Status or the object. */
export function isDeleteResult(kind: string, body: unknown): boolean {
  return isStatus(body) ? digString(body, 'status') === 'Success' : isObjectOfKind(kind, body)
}

/** A CRD may give its list kind any name, so only the presence of a kind is checked. */
export function isList(body: unknown): boolean {
  const isFromApi = digString(body, 'kind') !== undefined && isMap(dig(body, 'metadata'))
  return isFromApi && hasList(body, 'items', hasName)
}

/** Whether a body lists the resources of an API version. */
export function isResourceList(body: unknown): boolean {
  return hasList(body, 'resources', (resource) => digString(resource, 'name') !== undefined)
}

/** Whether a body lists the versions of an API group. */
export function isApiGroup(body: unknown): boolean {
  return hasList(body, 'versions', (version) => digString(version, 'groupVersion') !== undefined)
}

export function isApiGroupList(body: unknown): boolean {
  return hasList(body, 'groups', isApiGroup)
}

/** Whether a value has the metadata that identifies an object. */
export function hasName(value: unknown): boolean {
  return digString(value, 'metadata', 'name') !== undefined
}

/** Go writes an empty list as `null`. A list that is missing altogether does not count as empty. */
function hasList(body: unknown, field: string, isItem: (item: unknown) => boolean): boolean {
  const list = isMap(body) ? body[field] : undefined
  return list === null || (Array.isArray(list) && list.every(isItem))
}
