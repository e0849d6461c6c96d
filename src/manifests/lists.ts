import { digList, digString, isMap } from '../model/json.js'
import type { Document } from './documents.js'

/** The items of a `List` or a `PodList`, at any depth; any other document as it is. */
export function flatten(document: Document): Document[] {
  const { value } = document
  const kind = digString(value, 'kind')
  if (!isMap(value) || !kind?.endsWith('List')) return [document]
  // A custom kind may end in List too, and then has no items.
  const isEmpty = value.items === null || (kind === 'List' && value.items === undefined)
  if (!Array.isArray(value.items) && !isEmpty) return [document]

  // The API server leaves the type off the items of a typed list.
  const type = kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: kind.slice(0, -4) }
  return digList(value, 'items').flatMap((item, index) =>
    flatten({
      ...document,
      value: isMap(item) ? { ...type, ...item } : item,
      locate: (path = []) => document.locate(['items', index, ...path]),
    }),
  )
}
