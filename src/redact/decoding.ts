import { type ByteString, decodeDigits, type Span } from './byte-string.js'
import { type EscapeRule, unescape } from './escapes.js'

/** The bytes that a text stands for, if it was written by a certain encoder or chain of encoders. */
export interface Decoding {
  bytes: ByteString
  /** Returns the part of the original text that encodes `span` of the bytes. */
  toSource: (span: Span) => Span
  /** The text was read as base64 or hex, so most of the bytes are probably noise. */
  isFromDigits?: boolean
}

/** An encoding that writes a fixed number of bits with each character. */
export interface DigitEncoding {
  name: 'base64' | 'hex'
  bitsPerDigit: number
  /** The number of digits after which a byte starts on a digit again. */
  groupLength: number
  /** Removes everything else, so that line breaks and separators do not matter. */
  nonDigits: EscapeRule
}

export const BASE64: DigitEncoding = {
  name: 'base64',
  bitsPerDigit: 6,
  groupLength: 4,
  nonDigits: { pattern: /[^\w+/-]+/g, decode: () => '' },
}

export const HEX: DigitEncoding = {
  name: 'hex',
  bitsPerDigit: 4,
  groupLength: 2,
  nonDigits: { pattern: /0x|[^\da-f]+/gi, decode: () => '' },
}

/** One escape: where it is in the encoded text, and where its bytes are in the decoded text. */
interface EscapeSpans {
  encoded: Span
  decoded: Span
}

export function decodeEscapes(parent: Decoding, rule: EscapeRule): Decoding {
  // Most text holds no secret, so the offsets are worked out only after a match.
  let escapes: EscapeSpans[] | undefined
  return {
    bytes: unescape(parent.bytes, rule),
    toSource([start, end]) {
      escapes ??= findEscapes(parent.bytes, rule)
      return parent.toSource([sourceOf(escapes, start)[0], sourceOf(escapes, end - 1)[1]])
    },
  }
}

/** Returns one decoding for each alignment, because the encoded data may start at any character. */
export function decodeEachAlignment(parent: Decoding, encoding: DigitEncoding): Decoding[] {
  const digits = decodeEscapes(parent, encoding.nonDigits)
  const digitsPerByte = 8 / encoding.bitsPerDigit
  return Array.from({ length: encoding.groupLength }, (_, skipped) => ({
    bytes: decodeDigits(digits.bytes.slice(skipped), encoding.name),
    toSource: ([start, end]) =>
      digits.toSource([
        skipped + Math.floor(start * digitsPerByte),
        skipped + Math.ceil(end * digitsPerByte),
      ]),
    isFromDigits: true,
  }))
}

export function sliceDecoding(parent: Decoding, offset: number, length: number): Decoding {
  return {
    bytes: parent.bytes.slice(offset, offset + length),
    toSource: ([start, end]) => parent.toSource([offset + start, offset + end]),
  }
}

function findEscapes(text: ByteString, { pattern, decode }: EscapeRule): EscapeSpans[] {
  let growth = 0
  return Array.from(text.matchAll(pattern), ({ 0: escape, index }): EscapeSpans => {
    const start = index + growth
    const { length } = decode(escape)
    growth += length - escape.length
    return { encoded: [index, index + escape.length], decoded: [start, start + length] }
  })
}

/** Returns the escape or the single character that encodes the byte at `offset`. */
function sourceOf(escapes: readonly EscapeSpans[], offset: number): Span {
  // Binary search for the last escape that starts at or before the byte.
  let low = 0
  let high = escapes.length
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((escapes[middle]?.decoded[0] ?? 0) <= offset) low = middle + 1
    else high = middle
  }
  const { encoded, decoded } = escapes[low - 1] ?? { encoded: [0, 0], decoded: [0, 0] }
  if (offset < decoded[1]) return encoded
  const start = encoded[1] + offset - decoded[1]
  return [start, start + 1]
}
