import { digList, digString, isMap } from '../../model/json.js'
import type { Document } from './documents.js'
import { findSubtree } from './lines.js'

/**
 * Returns the items of a `List` or of a typed list such as `PodList`, including the items of nested
 * lists. Any other document is returned unchanged.
 */
export function flattenList(document: Document): Document[] {
  const { value } = document
  const kind = digString(value, 'kind')
  if (!isMap(value) || !kind?.endsWith('List')) return [document]
  // The kind of a custom resource may also end in "List", but such an object has no `items`.
  const isEmpty = value.items === null || (kind === 'List' && value.items === undefined)
  if (!Array.isArray(value.items) && !isEmpty) return [document]

  // The API server omits `apiVersion` and `kind` from the items of a typed list.
  const typeMeta = kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: kind.slice(0, -4) }
  const { file, lines } = document.source
  return digList(value, 'items').flatMap((item, index) =>
    flattenList({
      ...document,
      value: isMap(item) ? { ...typeMeta, ...item } : item,
      source:
        lines === undefined ? { file } : { file, lines: findSubtree(lines, ['items', index]) },
    }),
  )
}
