// Turns the text of Helm's errors into problems that point at a template or a values file.
import { formatFieldPath } from '../../model/field-path.js'
import { dig, type FieldPath, scalarsOf } from '../../model/json.js'
import type { Problem, SourcePosition } from '../../model/problem.js'
import { Redactor } from '../../redact/redactor.js'
import type { Document } from '../parse/documents.js'
import { findPosition } from '../position.js'

/** What a render was made from. */
export interface RenderInputs {
  /** Returns the file for a path that starts with the chart's name. */
  fileOf: (helmPath: string) => string
  /** The values files, with the one that wins last. */
  valuesFiles: readonly Document[]
  /** The paths of the values in `set`. */
  setPaths: readonly FieldPath[]
}

const TEMPLATE_POSITION = /([^\s("']+\/templates\/[^\s:"']+)(?::(\d+))?/g
// Some errors end with the whole of a rendered object, or with a piece of YAML that is not valid.
const QUOTED_OBJECT =
  /(?<='\w+' is missing|invalid map key|unknown anchor|cannot unmarshal !!\w+)\b.*/s
const SENSITIVE_KEY = /pass|secret|token|key|credential|auth|dsn|ur[il]/i

export function explainHelmError(helmMessage: string, inputs: RenderInputs): Problem[] {
  const text = withoutSensitiveValues(helmMessage.replace(QUOTED_OBJECT, ''), inputs.valuesFiles)
  const violations = text.startsWith("values don't meet") ? explainViolations(text, inputs) : []
  if (violations.length > 0) return violations

  // The last position is the innermost template.
  const positions = [...text.matchAll(TEMPLATE_POSITION)]
  const [, path, line] = positions.findLast((match) => match[2]) ?? positions[0] ?? []
  const ownMessage = /^execution error at \(.*?\): (.*)/s.exec(text)?.[1]?.trim()
  return [
    {
      reason: 'InvalidManifest',
      message: ownMessage ? 'the chart rejected its values' : 'the chart could not be rendered',
      detail: ownMessage ?? text.replaceAll(/\n\s*/g, ' '),
      ...(path && { position: { file: inputs.fileOf(path), ...(line && { line: Number(line) }) } }),
      next: ownMessage
        ? 'correct the values files or set.'
        : 'correct the chart, or the values that it reads here.',
    },
  ]
}

/** Returns the kinds that Helm stopped at because the cluster does not serve them. */
export function findUnknownKinds(helmMessage: string): { apiVersion: string; kind: string }[] {
  return [...helmMessage.matchAll(/no matches for kind "([^"]+)" in version "([^"]+)"/g)].map(
    ([, kind = '', apiVersion = '']) => ({ apiVersion, kind }),
  )
}

/**
 * Until a render succeeds, only its key shows that a value is meant for a Secret. These values are
 * not hidden from other messages, because many are only names, such as `existingSecret`.
 */
function withoutSensitiveValues(text: string, valuesFiles: readonly Document[]): string {
  const redactor = new Redactor()
  for (const [path, value] of valuesFiles.flatMap(({ value }) => scalarsOf(value))) {
    const isText = typeof value === 'string' || typeof value === 'number'
    if (isText && SENSITIVE_KEY.test(path.join('.'))) redactor.addSecret(String(value))
  }
  return redactor.redactText(text)
}

/** Helm lists each chart's name, and below it the violations of that chart's values.schema.json. */
function explainViolations(text: string, inputs: RenderInputs): Problem[] {
  let chart = ''
  return text.split('\n').flatMap((line): Problem[] => {
    chart = /^(\S+):$/.exec(line)?.[1] ?? chart
    const { path, description } = parseViolation(line) ?? {}
    if (!path || !description) return []
    const unknownKey = /^additional propert(?:y|ies) '?([^\s']+)/i.exec(description)?.[1]
    const field = unknownKey ? [...path, unknownKey] : path
    const position =
      findValuePosition([chart, ...field], inputs) ?? findValuePosition(field, inputs)
    return [
      {
        reason: 'InvalidManifest',
        message: `the values do not match the schema of chart ${chart}`,
        detail: path.length > 0 ? `${formatFieldPath(path)}: ${description}` : description,
        ...(position && { position }),
        next: "correct the values files or set. The chart's values.schema.json has the rules.",
      },
    ]
  })
}

/** Helm writes `- at '/image/tag': …` since 3.18.5, and `- image.tag: …` before. */
function parseViolation(line: string): { path: FieldPath; description: string } | undefined {
  const [, pointer, dotted, description] = /^\s*- (?:at '(.*?)'|(\S+)): (.*)/.exec(line) ?? []
  if (!description) return undefined
  const keys =
    pointer?.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')) ??
    dotted?.replace('(root)', '').split('.')
  const path = (keys ?? []).filter(Boolean).map((key) => (/^\d+$/.test(key) ? Number(key) : key))
  return { path, description }
}

/** Returns where the value that won was written, unless it is from `set` or the chart's defaults. */
function findValuePosition(
  path: FieldPath,
  { valuesFiles, setPaths }: RenderInputs,
): SourcePosition | undefined {
  if (setPaths.some((setPath) => formatFieldPath(setPath) === formatFieldPath(path))) {
    return undefined
  }
  const document = valuesFiles.findLast(({ value }) => dig(value, ...path) !== undefined)
  return document && findPosition(document.source, path)
}
