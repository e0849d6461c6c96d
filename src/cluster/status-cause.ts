/** One entry of a Status object's `details.causes`: a field, and what is wrong with it. */
export interface StatusCause {
  /** The type of the cause, such as `FieldValueForbidden` or `FieldManagerConflict`. */
  reason?: string
  field: string
  message: string
}

/** The types of cause that can report an immutable field. No type says only that. */
const IMMUTABLE_CAUSE_TYPES = [undefined, 'FieldValueInvalid', 'FieldValueForbidden']

const IMMUTABLE_RULE =
  /\b(is|are) immutable|\bimmutable (field|after|once)|: immutable$|(may not|cannot|can ?not|can't) (be )?(chang|updat|modif)|updates to .* are forbidden/i

/** Whether the cause says that its field cannot be changed on an existing object. */
export function isImmutableCause({ reason, message }: StatusCause): boolean {
  // The server quotes the rejected value, which may contain any words.
  const rule = message.replace(/"(?:[^"\\]|\\.)*"/g, '')
  return IMMUTABLE_CAUSE_TYPES.includes(reason) && IMMUTABLE_RULE.test(rule)
}
