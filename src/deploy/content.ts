import { isDeepStrictEqual } from 'node:util'
import { payloadOf } from '../ownership/managers.js'
import { isGeneratedAnnotation } from '../model/annotations.js'
import type { JsonMap } from '../model/json.js'
import type { KubeObject } from '../model/object.js'

/** An object without its status, and without what the server and the tools note on it. */
export function contentOf(object: KubeObject): JsonMap {
  const {
    uid,
    resourceVersion,
    generation,
    creationTimestamp,
    managedFields,
    annotations = {},
    ...metadata
  } = object.metadata
  const meant = Object.entries(annotations).filter(([key]) => !isGeneratedAnnotation(key))
  return {
    metadata: meant.length > 0 ? { ...metadata, annotations: Object.fromEntries(meant) } : metadata,
    ...payloadOf(object),
  }
}

export function sameContent(a: KubeObject, b: KubeObject): boolean {
  return isDeepStrictEqual(contentOf(a), contentOf(b))
}
