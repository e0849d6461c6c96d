import { allDecodingsOf } from './all-decodings.js'
import type { Span } from './byte-string.js'
import type { SecretIndex } from './secret-index.js'

/** A part of a text that is, or encodes, a secret. */
export interface SecretMatch {
  span: Span
  /** It is not part of a longer word or number. */
  isWholeWord: boolean
}

/** Any text that is read as base64 or hex soon yields a given sequence of fewer bytes than this. */
const MIN_UNLIKELY_BYTES = 4

/** Returns the matches in any encoding. They are in no order, and may overlap. */
export function findSecrets(index: SecretIndex, text: string): SecretMatch[] {
  const matches: SecretMatch[] = []
  for (const { bytes, toSource, isFromDigits } of allDecodingsOf(text)) {
    for (const decodedSpan of index.find(bytes)) {
      const span = withoutWhitespace(text, toSource(decodedSpan))
      if (span[0] === span[1]) continue
      if (!isFromDigits) {
        matches.push({ span, isWholeWord: isWholeWord(bytes, decodedSpan) })
      } else if (decodedSpan[1] - decodedSpan[0] >= MIN_UNLIKELY_BYTES || isWholeWord(text, span)) {
        matches.push({ span: withPadding(text, span), isWholeWord: true })
      }
    }
  }
  return matches
}

function isWholeWord(text: string, [start, end]: Span): boolean {
  return !/[a-z\d]/i.test(text.charAt(start - 1) + text.charAt(end))
}

/** A value's final line break is left in the text, so that the next line stays a line of its own. */
function withoutWhitespace(text: string, [start, end]: Span): Span {
  const isWhitespaceAt = (offset: number): boolean => ' \t\r\n'.includes(text.charAt(offset))
  while (start < end && isWhitespaceAt(start)) start++
  while (end > start && isWhitespaceAt(end - 1)) end--
  return [start, end]
}

/** Base64's padding would show something about the length of the value. */
function withPadding(text: string, [start, end]: Span): Span {
  const [padding = ''] = /^=*/.exec(text.slice(end, end + 2)) ?? []
  return [start, end + padding.length]
}
