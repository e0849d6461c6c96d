import { unknownFieldOf } from '../../apply/rejection.js'
import { ApiError } from '../../cluster/api-error.js'
import { digMap } from '../../model/json.js'
import type { Problem } from '../../model/problem.js'
import { suggest } from '../../model/suggest.js'
import type { ResolvedObject } from '../../plan/plan.js'
import type { SchemaReader } from './reader.js'

/** If `error` is about an unknown field that is close to one in the schema, advises that one instead. */
export async function withFieldSuggestion(
  schemas: SchemaReader,
  problem: Problem,
  { error, object }: { error: unknown; object: ResolvedObject },
): Promise<Problem> {
  const path = error instanceof ApiError ? unknownFieldOf(error, object) : undefined
  if (!path) return problem
  const parent = path.slice(0, -1)
  const written = digMap(object.manifest.object, ...parent)
  // The rejection must be reported even if the schema cannot be read.
  const names = await schemas.fieldNamesOf(object.ref.resource, parent).catch(() => [])
  const unused = names.filter((name) => !Object.hasOwn(written, name))
  const nearest = suggest(String(path.at(-1)), unused)
  return nearest ? { ...problem, next: `did you mean ${nearest}?` } : problem
}
