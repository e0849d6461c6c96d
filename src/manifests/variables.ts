// Applies the `vars` input to parsed documents. A value only ever replaces part of one scalar, so it
// cannot add structure, and every field keeps its line.
import type { Host } from '../model/host.js'
import { digString, type FieldPath, isMap } from '../model/json.js'
import { type Note, type Problem, ProblemError } from '../model/problem.js'
import { formatList } from '../model/text.js'
import {
  BARE_PLACEHOLDER,
  PLACEHOLDERS,
  toNumberOrBoolean,
  type Variable,
} from '../model/variable.js'
import type { Redactor } from '../redact/redactor.js'
import type { Document } from './parse/documents.js'
import { InputBudget } from './parse/limits.js'
import { isQuotedPlaceholder } from './position.js'
import { isTextField } from './text-fields.js'

export interface VariableContext {
  host: Pick<Host, 'env'>
  reporter: { warning(note: Note): void; redactor: Pick<Redactor, 'addSecret'> }
}

export interface FilledDocument extends Document {
  /** See `Manifest.variableFields`. */
  variableFields?: FieldPath[]
}

/** Returns copies of the documents with their placeholders filled. Throws if a variable has no value. */
export function fillVariables<T extends Document>(
  documents: T[],
  variables: readonly Variable[],
  { host, reporter }: VariableContext,
): (T & FilledDocument)[] {
  if (variables.length === 0) return documents
  const values = readValues(variables, host.env)
  const unused = new Set(values.keys())
  const budget = new InputBudget()

  function fillDocument(document: T): T & FilledDocument {
    const { source } = document
    const kind = digString(document.value, 'kind') ?? ''
    const variableFields: FieldPath[] = []

    function fillText(text: string, path: FieldPath): string {
      return text.replace(PLACEHOLDERS, (placeholder, escape: string, name: string) => {
        const value = values.get(name)
        if (value === undefined) return placeholder
        if (escape) return placeholder.slice(escape.length)
        unused.delete(name)
        budget.addBytes(value.length, { file: source.file })
        if (isSecretValue(kind, path)) reporter.redactor.addSecret(value)
        return value
      })
    }

    function fillScalar(text: string, path: FieldPath): unknown {
      const filled = fillText(text, path)
      const typed = BARE_PLACEHOLDER.test(text) ? toNumberOrBoolean(filled) : undefined
      if (typed === undefined || isTextField(kind, path)) return filled
      variableFields.push(path)
      return isQuotedPlaceholder(source, path) ? filled : typed
    }

    const value = mapStrings(document.value, [], fillScalar)
    return { ...document, value, variableFields }
  }

  const filled = documents.map(fillDocument)
  if (unused.size > 0) {
    reporter.warning({
      message: `vars: no value in the manifests uses ${formatList([...unused])}`,
      next: 'write ${NAME} where the value belongs, or remove the name from vars. Keys are not filled.',
    })
  }
  return filled
}

/** A later entry wins. */
function readValues(variables: readonly Variable[], env: Host['env']): Map<string, string> {
  const values = new Map<string, string>()
  const problems: Problem[] = []
  for (const [name, given] of new Map(variables.map(({ name, value }) => [name, value]))) {
    const value = given ?? digString(env, name)
    // A workflow sets a variable to nothing if the secret that it refers to does not exist.
    if (value !== undefined && (value !== '' || given === '')) values.set(name, value)
    else {
      problems.push({
        reason: 'InvalidInput',
        message: `vars: ${name} is ${value === undefined ? 'not set' : 'empty'} in the environment`,
        next: `set it, or write ${name}=value. For an empty value, write nothing after the =.`,
      })
    }
  }
  if (problems.length > 0) throw new ProblemError(problems)
  return values
}

function isSecretValue(kind: string, [field]: FieldPath): boolean {
  return kind === 'Secret' && (field === 'data' || field === 'stringData')
}

function mapStrings(
  value: unknown,
  path: FieldPath,
  map: (text: string, path: FieldPath) => unknown,
): unknown {
  if (typeof value === 'string') return map(value, path)
  if (Array.isArray(value)) {
    return value.map((item, index) => mapStrings(item, [...path, index], map))
  }
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, mapStrings(child, [...path, key], map)]),
  )
}
