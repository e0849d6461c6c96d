import type { FieldPath } from '../model/json.js'
import type { Manifest, ManifestSource } from '../model/manifest.js'
import type { SourcePosition } from '../model/problem.js'
import { traceField } from './kustomize/trace.js'
import { findLine, findSubtree } from './parse/lines.js'

/**
 * Returns the line of the field at `path`, or of its nearest ancestor if the field is missing. With
 * no path, returns the object's own line. Undefined for an object that was not read from a file.
 */
export function positionOf(manifest: Manifest, path?: FieldPath): SourcePosition | undefined {
  return manifest.source && findPosition(manifest.source, path ?? [])
}

/** Like `positionOf`, for a document that may not be a valid manifest. */
export function findPosition(source: ManifestSource, path: FieldPath): SourcePosition {
  const { file, lines, kustomize } = source
  const origin = kustomize && traceField(kustomize, path)
  if (origin) return findPosition(origin.source, origin.path)
  return lines === undefined ? { file } : { file, line: findLine(lines, path) }
}

/** Whether a field was written as `"${NAME}"`. Kustomize drops such quotes, so its inputs decide. */
export function isQuotedPlaceholder(
  { lines, kustomize }: ManifestSource,
  path: FieldPath,
): boolean {
  const origin = kustomize && traceField(kustomize, path)
  if (origin) return isQuotedPlaceholder(origin.source, origin.path)
  const tree = lines && findSubtree(lines, path)
  return typeof tree === 'object' && 'isQuotedPlaceholder' in tree
}
