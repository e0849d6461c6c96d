// Text is decoded in every known way and then searched, rather than each secret being encoded in
// every way. That finds nested encodings, and its cost does not grow with the size of the secrets.
import { encodeUtf8 } from './byte-string.js'
import {
  BASE64,
  decodeEachAlignment,
  decodeEscapes,
  type Decoding,
  HEX,
  sliceDecoding,
} from './decoding.js'
import * as escapes from './escapes.js'

const ESCAPE_RULES = [
  escapes.BACKSLASH_ESCAPES,
  escapes.BACKSLASH_CHARACTER_ESCAPES,
  escapes.PERCENT_ESCAPES,
  escapes.FORM_ESCAPES,
  escapes.XML_ENTITIES,
  escapes.QUOTED_QUOTES,
  escapes.INVISIBLE_CHARACTERS,
  escapes.BYTE_LISTS,
  escapes.HEX_DUMP_LINES,
]

const TO_UTF8: escapes.EscapeRule = { pattern: /\P{ASCII}/gu, decode: encodeUtf8 }

/** Enough consecutive UTF-8 characters that they are unlikely to be noise. */
const TEXT_RUN = /(?:[\t\n\r -\x7f]|[\xc2-\xf4][\x80-\xbf]{1,3}){8,}/g

const MAX_DEPTH = 4
// Text that has every type of escape has hundreds of nested decodings. This limits their total size.
const MAX_NESTED_BYTES = 2 * 1024 * 1024

/** Yields the text's own bytes, then each decoding of them, then each decoding of those, and so on. */
export function* allDecodingsOf(text: string): Generator<Decoding> {
  const original = decodeEscapes({ bytes: text, toSource: (span) => span }, TO_UTF8)
  yield original

  const seen = new Set([original.bytes])
  let nestedBytesLeft = MAX_NESTED_BYTES
  let parents = [original]
  for (let depth = 1; depth <= MAX_DEPTH; depth++) {
    const nextParents: Decoding[] = []
    for (const parent of parents) {
      if (nestedBytesLeft <= 0) return
      for (const decoding of decodeOnce(parent)) {
        if (!decoding.isFromDigits && seen.has(decoding.bytes)) continue
        seen.add(decoding.bytes)
        if (depth > 1) nestedBytesLeft -= decoding.bytes.length
        yield decoding
        for (const part of textPartsOf(decoding)) nextParents.push(part)
      }
    }
    parents = nextParents
  }
}

function decodeOnce(parent: Decoding): Decoding[] {
  const rules = ESCAPE_RULES.filter(({ pattern }) => parent.bytes.search(pattern) >= 0)
  return [
    ...rules.map((rule) => decodeEscapes(parent, rule)),
    ...[BASE64, HEX].flatMap((encoding) => decodeEachAlignment(parent, encoding)),
  ]
}

/** Returns the parts that could be encoded once more. */
function textPartsOf(decoding: Decoding): Decoding[] {
  if (!decoding.isFromDigits) return [decoding]
  return Array.from(decoding.bytes.matchAll(TEXT_RUN), ({ 0: run, index }) =>
    sliceDecoding(decoding, index, run.length),
  )
}
