// Extracts and formats the messages that operators write in a status.

import { dig } from '../../model/json.js'

/** In order of preference. */
const MESSAGE_FIELDS = [
  'message',
  'errorMessage',
  'errorDescription',
  'error',
  'validationErrors',
  'reason',
  'phaseReason',
  'description',
]

/** Replaces each run of whitespace or control characters with one space. */
export function collapseWhitespace(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim()
}

/** Joins messages like `CreateError: no such image`, and skips empty and repeated ones. */
export function joinMessages(...messages: (string | undefined)[]): string {
  return [...new Set(messages.filter(Boolean))].join(': ')
}

/** Operators write a message as a string, as `{ message }`, or as a list of either. */
export function toMessageText(value: unknown): string {
  return [value]
    .flat()
    .map((item) => dig(item, 'message') ?? item)
    .filter((item) => typeof item === 'string')
    .map(collapseWhitespace)
    .filter(Boolean)
    .join('; ')
}

/** Finds the operator's explanation of the current state, such as `status.message`. */
export function findStatusMessage(status: unknown): string | undefined {
  return MESSAGE_FIELDS.map((field) => toMessageText(dig(status, field))).find(Boolean)
}
