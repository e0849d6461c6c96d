// Checks and evaluates boolean CEL expressions over JSON values.

import {
  TypeError as CelTypeError,
  Environment,
  EvaluationError,
  ParseError,
} from '@marcbachmann/cel-js'
import { isMap } from './json.js'

/** The variables that one kind of expression may use. */
export interface CelScope {
  /** The CEL type of each variable. */
  types: Record<string, string>
  /** Explains an unknown variable. */
  hint: string
  /** Treats a field that is null as not set, as Kubernetes does. */
  dropsNulls?: boolean
}

/** The result of evaluating a boolean CEL expression. */
export type CelResult =
  | { isTrue: boolean }
  /** The expression reads a field that is not set, so it has no result. */
  | { isTrue: false; missing: string }
  | { isTrue: false; error: string }

const ARITHMETIC_OPERATORS: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
}

/** Returns the syntax or type error that makes `expression` invalid for all values, if any. */
export function findExpressionError(scope: CelScope, expression: string): string | undefined {
  const { error, type = 'dyn' } = createEnvironment(scope).check(expression)
  if (error?.code === 'unknown_variable') return `${formatError(error)} (${scope.hint})`
  if (error) return formatError(error)
  return ['bool', 'dyn'].includes(type) ? undefined : `its result is ${type}, not true or false`
}

/** Whole numbers inside maps and lists become ints. Errors are returned, not thrown. */
export function evaluateExpression(
  scope: CelScope,
  expression: string,
  values: Record<string, unknown>,
): CelResult {
  try {
    const variables = Object.entries(values).map(
      ([name, value]) =>
        [name, typeof value === 'number' ? value : toCelValue(scope, value)] as const,
    )
    const result: unknown = createEnvironment(scope).evaluate(expression, new Map(variables))
    if (typeof result === 'boolean') return { isTrue: result }
    return { isTrue: false, error: 'its result is not true or false' }
  } catch (error) {
    const isMissingField =
      error instanceof EvaluationError &&
      ['no_such_key', 'index_out_of_bounds'].includes(error.code)
    if (!isMissingField) return { isTrue: false, error: formatError(error) }
    return { isTrue: false, missing: expression.slice(error.range?.start, error.range?.end) }
  }
}

function createEnvironment({ types }: CelScope): Environment {
  const cel = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  for (const [name, type] of Object.entries(types)) cel.registerVariable(name, type)
  // JSON does not distinguish 1.0 from 1, so the same field can be an int or a double depending on
  // its value. Allow arithmetic that mixes the two.
  for (const [operator, apply] of Object.entries(ARITHMETIC_OPERATORS)) {
    const mixed = (left: unknown, right: unknown): number => apply(Number(left), Number(right))
    cel.registerOperator(`int ${operator} double: double`, mixed)
    cel.registerOperator(`double ${operator} int: double`, mixed)
  }
  return cel
}

function toCelValue(scope: CelScope, value: unknown): unknown {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return BigInt(value)
  if (Array.isArray(value)) return value.map((item) => toCelValue(scope, item))
  if (!isMap(value)) return value
  const fields = Object.entries(value).filter(([, field]) => field !== null || !scope.dropsNulls)
  return new Map(fields.map(([key, field]) => [key, toCelValue(scope, field)]))
}

function formatError(error: unknown): string {
  const isCelError =
    error instanceof ParseError || error instanceof CelTypeError || error instanceof EvaluationError
  return (isCelError ? error.summary : String(error)).replace(/[\s\p{Cc}]+/gu, ' ').trim()
}
