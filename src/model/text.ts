/** Formats a count with its noun: `1 error`, `2 errors`. */
export function pluralize(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`
}

/** Joins up to `maxItems` items and counts the rest: `a, b, c and 4 more`. */
export function formatList(items: readonly string[], maxItems = 5): string {
  const omitted = items.length - maxItems
  return items.slice(0, maxItems).join(', ') + (omitted > 0 ? ` and ${omitted} more` : '')
}
