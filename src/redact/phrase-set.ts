/** A longer phrase is kept in pieces, which also finds most of one that somebody has cut short. */
const PIECE = 32

/** Finds any number of phrases, of two characters or more, in one pass over a text. */
export class PhraseSet {
  readonly #pieces = new Set<string>()
  readonly #lengthsByOpening = new Map<number, Set<number>>()

  add(phrase: string): void {
    const length = Math.min(phrase.length, PIECE)
    for (let end = length; end < phrase.length + length; end += length) {
      // The last piece overlaps the one before, so that none is short.
      const start = Math.min(end, phrase.length) - length
      const opening = openingAt(phrase, start)
      const lengths = this.#lengthsByOpening.get(opening) ?? new Set()
      this.#lengthsByOpening.set(opening, lengths.add(length))
      this.#pieces.add(phrase.slice(start, start + length))
    }
  }

  /** Puts one `mark` for each run of matches that `counts`, however they overlap. */
  replace(text: string, mark: string, counts: (start: number, end: number) => boolean): string {
    if (this.#pieces.size === 0) return text
    let result = ''
    let covered = 0
    for (let start = 0; start < text.length - 1; start++) {
      const lengths = this.#lengthsByOpening.get(openingAt(text, start))
      if (!lengths) continue
      for (const length of lengths) {
        const end = start + length
        if (end <= covered || end > text.length) continue
        if (!this.#pieces.has(text.slice(start, end)) || !counts(start, end)) continue
        if (start > covered || covered === 0) result += text.slice(covered, start) + mark
        covered = end
      }
    }
    return result + text.slice(covered)
  }
}

/** Two characters as one number, which is far cheaper to look up than a string. */
function openingAt(text: string, index: number): number {
  return (text.charCodeAt(index) << 16) | text.charCodeAt(index + 1)
}
