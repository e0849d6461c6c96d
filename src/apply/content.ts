import { isDeepStrictEqual } from 'node:util'
import { isGeneratedAnnotation } from '../model/annotations.js'
import type { JsonMap } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import { payloadOf } from '../ownership/field-managers.js'

/** Returns the object without its status and the metadata that the server and deploy tools generate. */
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
  const userAnnotations = Object.entries(annotations).filter(([key]) => !isGeneratedAnnotation(key))
  return {
    metadata:
      userAnnotations.length > 0
        ? { ...metadata, annotations: Object.fromEntries(userAnnotations) }
        : metadata,
    ...payloadOf(object),
  }
}

export function hasSameContent(a: KubeObject, b: KubeObject): boolean {
  return isDeepStrictEqual(contentOf(a), contentOf(b))
}
