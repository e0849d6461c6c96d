// Checks and evaluates CEL expressions over an object's metadata, spec and status.

import {
  type CelResult,
  type CelScope,
  evaluateExpression,
  findExpressionError,
} from '../../model/cel.js'
import { digMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'

const OBJECT_SCOPE: CelScope = {
  types: { metadata: 'map', spec: 'map', status: 'map' },
  hint: 'fields start with metadata, spec or status; text needs quotes',
  dropsNulls: true,
}

/** Returns the syntax or type error that makes `expression` invalid for every object, if any. */
export function findCelSyntaxError(expression: string): string | undefined {
  return findExpressionError(OBJECT_SCOPE, expression)
}

/** Evaluates `expression` on an object. Errors are returned, not thrown. */
export function evaluateCel(expression: string, object: KubeObject): CelResult {
  const values = Object.keys(OBJECT_SCOPE.types).map(
    (name) => [name, digMap(object, name)] as const,
  )
  return evaluateExpression(OBJECT_SCOPE, expression, Object.fromEntries(values))
}
