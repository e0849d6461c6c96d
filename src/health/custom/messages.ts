import { dig } from '../../model/json.js'

const EXPLANATIONS = [
  'message',
  'errorMessage',
  'errorDescription',
  'error',
  'validationErrors',
  'reason',
  'phaseReason',
  'description',
]

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim()
}

/** `CreateError: no such image`, from whichever parts are there. */
export function joinParts(...parts: (string | undefined)[]): string {
  return [...new Set(parts.filter(Boolean))].join(': ')
}

/** Operators write an explanation as text, as `{ message }`, or as a list of either. */
export function textOf(value: unknown): string {
  return [value]
    .flat()
    .map((item) => dig(item, 'message') ?? item)
    .filter((item) => typeof item === 'string')
    .map(oneLine)
    .filter(Boolean)
    .join('; ')
}

/** What the operator wrote beside a phase. */
export function explanationIn(status: unknown): string | undefined {
  return EXPLANATIONS.map((field) => textOf(dig(status, field))).find(Boolean)
}
