// Secret values are bytes, and need not be text. This folder holds bytes in strings, one character
// for each byte, so that regular expressions work on them. Beware that `\s` and `trim` treat the
// byte 0xA0 as a space, although it is part of many UTF-8 characters.

/** A string whose character codes are all below 256. */
export type ByteString = string

/** A range of a string. `end` is exclusive. */
export type Span = readonly [start: number, end: number]

export function encodeUtf8(text: string): ByteString {
  return Buffer.from(text).toString('latin1')
}

export function decodeUtf8(bytes: ByteString): string {
  return Buffer.from(bytes, 'latin1').toString()
}

/** `base64` also accepts the URL-safe digits. */
export function decodeDigits(digits: string, encoding: 'base64' | 'hex'): ByteString {
  return Buffer.from(digits, encoding).toString('latin1')
}

/** Returns 1 for each byte that matches `pattern`, and 0 for the others. */
export function toByteTable(pattern: RegExp): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) =>
    Number(pattern.test(String.fromCharCode(byte))),
  )
}

/** Removes ASCII whitespace from both ends. */
export function trimBytes(bytes: ByteString): ByteString {
  let start = 0
  let end = bytes.length
  while (start < end && isWhitespace(bytes.charCodeAt(start))) start++
  while (end > start && isWhitespace(bytes.charCodeAt(end - 1))) end--
  return bytes.slice(start, end)
}

function isWhitespace(byte: number): boolean {
  return byte === 0x20 || (byte >= 0x09 && byte <= 0x0d)
}
