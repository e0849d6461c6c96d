import { digMap } from '../model/json.js'
import type { KubeObject } from '../model/object.js'

/**
 * Makes a response's `data` refer to the request's strings where they are equal. A run keeps the
 * responses to both the dry run and the write, so it would hold each large value three times.
 */
export function shareEqualValues(response: KubeObject, request: KubeObject): void {
  for (const field of ['data', 'binaryData']) {
    const values = digMap(response, field)
    for (const [key, value] of Object.entries(digMap(request, field))) {
      if (values[key] === value) values[key] = value
    }
  }
}
