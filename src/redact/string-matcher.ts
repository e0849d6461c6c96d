/**
 * Longer strings are stored as chunks of this length, so most of a truncated copy still matches.
 */
const MAX_CHUNK_LENGTH = 32

/** Finds any number of strings in one pass over a text. Each must have at least two characters. */
export class StringMatcher {
  readonly #chunks = new Set<string>()
  /** For each two-character prefix, the lengths of the chunks that start with it. */
  readonly #lengthsByPrefix = new Map<number, Set<number>>()

  add(value: string): void {
    const length = Math.min(value.length, MAX_CHUNK_LENGTH)
    for (let end = length; end < value.length + length; end += length) {
      // The last chunk overlaps the previous one, so that every chunk has the full length.
      const start = Math.min(end, value.length) - length
      const prefix = encodePrefix(value, start)
      const lengths = this.#lengthsByPrefix.get(prefix) ?? new Set()
      this.#lengthsByPrefix.set(prefix, lengths.add(length))
      this.#chunks.add(value.slice(start, start + length))
    }
  }

  /**
   * Replaces the matches that `shouldReplace` accepts. Overlapping or adjacent matches are replaced
   * together, by one copy of `replacement`.
   */
  replace(
    text: string,
    replacement: string,
    shouldReplace: (start: number, end: number) => boolean,
  ): string {
    if (this.#chunks.size === 0) return text
    let result = ''
    let lastMatchEnd = 0
    for (let start = 0; start < text.length - 1; start++) {
      const lengths = this.#lengthsByPrefix.get(encodePrefix(text, start))
      if (!lengths) continue
      for (const length of lengths) {
        const end = start + length
        if (end <= lastMatchEnd || end > text.length) continue
        if (!this.#chunks.has(text.slice(start, end)) || !shouldReplace(start, end)) continue
        if (start > lastMatchEnd || lastMatchEnd === 0) {
          result += text.slice(lastMatchEnd, start) + replacement
        }
        lastMatchEnd = end
      }
    }
    return result + text.slice(lastMatchEnd)
  }
}

/**
 * Packs the two characters at `index` into a number, which is much faster to look up than a string.
 */
function encodePrefix(text: string, index: number): number {
  return (text.charCodeAt(index) << 16) | text.charCodeAt(index + 1)
}
