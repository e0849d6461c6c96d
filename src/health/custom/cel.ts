// Checks and evaluates CEL expressions over an object's metadata, spec and status.

import {
  TypeError as CelTypeError,
  Environment,
  EvaluationError,
  ParseError,
} from '@marcbachmann/cel-js'
import { digMap, isMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { collapseWhitespace } from './messages.js'

/** The result of evaluating a boolean CEL expression. */
export type CelResult =
  | { isTrue: boolean }
  /** The expression reads a field that is not set, so it has no result yet. */
  | { isTrue: false; missing: string }
  | { isTrue: false; error: string }

const VARIABLES = ['metadata', 'spec', 'status']

const ARITHMETIC_OPERATORS: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
}

/** Returns the syntax or type error that makes `expression` invalid for every object, if any. */
export function findCelSyntaxError(expression: string): string | undefined {
  const { error, type = 'dyn' } = createCelEnvironment().check(expression)
  if (error?.code === 'unknown_variable') {
    return `${formatCelError(error)} (fields start with metadata, spec or status; text needs quotes)`
  }
  if (error) return formatCelError(error)
  return ['bool', 'dyn'].includes(type) ? undefined : `its result is ${type}, not true or false`
}

/** Evaluates `expression` on an object. Errors are returned, not thrown. */
export function evaluateCel(expression: string, object: KubeObject): CelResult {
  try {
    const variables = VARIABLES.map((name) => [name, toCelValue(digMap(object, name))] as const)
    const result: unknown = createCelEnvironment().evaluate(expression, new Map(variables))
    if (typeof result === 'boolean') return { isTrue: result }
    return { isTrue: false, error: 'its result is not true or false' }
  } catch (error) {
    const isMissingField =
      error instanceof EvaluationError &&
      ['no_such_key', 'index_out_of_bounds'].includes(error.code)
    if (!isMissingField) return { isTrue: false, error: formatCelError(error) }
    return { isTrue: false, missing: expression.slice(error.range?.start, error.range?.end) }
  }
}

function createCelEnvironment(): Environment {
  const cel = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  for (const name of VARIABLES) cel.registerVariable(name, 'map')
  // JSON does not distinguish 1.0 from 1, so the same field can be an int or a double depending on
  // its value. Allow arithmetic that mixes the two.
  for (const [operator, apply] of Object.entries(ARITHMETIC_OPERATORS)) {
    const mixed = (left: unknown, right: unknown): number => apply(Number(left), Number(right))
    cel.registerOperator(`int ${operator} double: double`, mixed)
    cel.registerOperator(`double ${operator} int: double`, mixed)
  }
  return cel
}

/** Converts whole numbers to CEL ints, and drops null fields, which Kubernetes treats as unset. */
function toCelValue(value: unknown): unknown {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return BigInt(value)
  if (Array.isArray(value)) return value.map(toCelValue)
  if (!isMap(value)) return value
  const fields = Object.entries(value).filter(([, field]) => field !== null)
  return new Map(fields.map(([key, field]) => [key, toCelValue(field)]))
}

function formatCelError(error: unknown): string {
  const isCelError =
    error instanceof ParseError || error instanceof CelTypeError || error instanceof EvaluationError
  return collapseWhitespace(isCelError ? error.summary : String(error))
}
