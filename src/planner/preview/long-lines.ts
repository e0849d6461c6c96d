// Reports cut a long line after its start, which would hide a change further on.

/** A change that starts later in its line than this is brought into view. */
const MAX_CHANGE_OFFSET = 200
/** How much is kept of the line's start, which has the key, and of the text before the change. */
const KEPT_LENGTH = 60

/** Shortens the start that a removed line shares with the line that replaces it. The lines must be redacted. */
export function withChangesInView(hunk: readonly string[]): string[] {
  const lines = [...hunk]
  const signs = hunk.map((line) => line.charAt(0)).join('')
  for (const { index, 1: removed = '', 2: added = '' } of signs.matchAll(/(-+)(\+*)/g)) {
    for (let offset = 0; offset < Math.min(removed.length, added.length); offset++) {
      const pair = [index + offset, index + removed.length + offset]
      const [oldLine = '', newLine = ''] = pair.map((each) => hunk[each])
      const change = findChange(oldLine, newLine)
      if (change <= MAX_CHANGE_OFFSET) continue
      for (const each of pair) lines[each] = shorten(hunk[each] ?? '', change)
    }
  }
  return lines
}

/** Returns the offset of the first difference after the signs. */
function findChange(oldLine: string, newLine: string): number {
  let offset = 1
  while (offset < oldLine.length && oldLine[offset] === newLine[offset]) offset++
  return offset
}

function shorten(line: string, change: number): string {
  const start = line.slice(0, boundaryBefore(line, KEPT_LENGTH))
  return `${start}…${line.slice(boundaryBefore(line, change - KEPT_LENGTH))}`
}

/** A cut must split neither a surrogate pair nor the numbered mask that diff.ts puts for a secret. */
function boundaryBefore(line: string, offset: number): number {
  const [unfinished = ''] = /(?:\uE000\d*|[\uD800-\uDBFF])$/.exec(line.slice(0, offset)) ?? []
  return offset - unfinished.length
}
