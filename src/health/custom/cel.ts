import {
  TypeError as CelTypeError,
  Environment,
  EvaluationError,
  ParseError,
} from '@marcbachmann/cel-js'
import { digMap, isMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { oneLine } from './messages.js'

export type Answer =
  | { holds: boolean }
  /** The expression reads a field that is not there, so it has no answer yet. */
  | { holds: false; missing: string }
  | { holds: false; error: string }

const VARIABLES = ['metadata', 'spec', 'status']

const ARITHMETIC: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
}

/** Why `expression` can never give true or false, whatever the object. */
export function celSyntaxError(expression: string): string | undefined {
  const { error, type = 'dyn' } = environment().check(expression)
  if (error?.code === 'unknown_variable') {
    return `${summarize(error)} (fields start with metadata, spec or status; text needs quotes)`
  }
  if (error) return summarize(error)
  return ['bool', 'dyn'].includes(type) ? undefined : `its result is ${type}, not true or false`
}

export function evaluateCel(expression: string, object: KubeObject): Answer {
  try {
    const context = VARIABLES.map((name) => [name, toCel(digMap(object, name))] as const)
    const result: unknown = environment().evaluate(expression, new Map(context))
    if (typeof result === 'boolean') return { holds: result }
    return { holds: false, error: 'its result is not true or false' }
  } catch (error) {
    const absent =
      error instanceof EvaluationError &&
      ['no_such_key', 'index_out_of_bounds'].includes(error.code)
    if (!absent) return { holds: false, error: summarize(error) }
    return { holds: false, missing: expression.slice(error.range?.start, error.range?.end) }
  }
}

function environment(): Environment {
  const cel = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  for (const name of VARIABLES) cel.registerVariable(name, 'map')
  // JSON does not tell 1.0 from 1, so whether a field is an int or a double is chance.
  for (const [sign, apply] of Object.entries(ARITHMETIC)) {
    const mixed = (left: unknown, right: unknown): number => apply(Number(left), Number(right))
    cel.registerOperator(`int ${sign} double: double`, mixed)
    cel.registerOperator(`double ${sign} int: double`, mixed)
  }
  return cel
}

/** Whole numbers are CEL's ints, and a null is an absent field, as it is to Kubernetes. */
function toCel(value: unknown): unknown {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return BigInt(value)
  if (Array.isArray(value)) return value.map(toCel)
  if (!isMap(value)) return value
  const fields = Object.entries(value).filter(([, field]) => field !== null)
  return new Map(fields.map(([key, field]) => [key, toCel(field)]))
}

function summarize(error: unknown): string {
  const fromCel =
    error instanceof ParseError || error instanceof CelTypeError || error instanceof EvaluationError
  return oneLine(fromCel ? error.summary : String(error))
}
