import type { FieldPath } from '../model/json.js'
import type { Manifest } from '../model/manifest.js'
import type { SourcePosition } from '../model/problem.js'

/**
 * Returns the line of the field at `path`, or else of the nearest field above it. With no path,
 * returns the object's own line. Undefined for an object that came from no file.
 */
export function positionOf(manifest: Manifest, path?: FieldPath): SourcePosition | undefined {
  return manifest.locate(path)
}
