import type { Reporter } from '../events/reporter.js'
import { parseFieldPath } from '../model/field-path.js'
import type { FieldPath } from '../model/json.js'
import { locationOf, type ResolvedObject } from '../plan/plan.js'

/**
 * Returns a callback that reports the API server's warnings about an object on their manifest
 * lines. The dry run and the write get the same warnings, so each is reported only once.
 */
export function serverWarningHandler(
  reporter: Reporter,
  object: ResolvedObject,
): (message: string) => void {
  return (message) =>
    reporter.warnOnce({ ...locationOf(object, fieldOf(message, object)), message })
}

function fieldOf(warning: string, { manifest }: ResolvedObject): FieldPath {
  if (warning.includes(' is deprecated in ')) return ['apiVersion']
  const field = /^[\w.[\]/-]+(?=: )/.exec(warning)?.[0]
  return field ? parseFieldPath(field, manifest.object) : []
}
