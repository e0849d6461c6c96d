import { isUtf8 } from 'node:buffer'
import { ByteMatcher, type Windows } from './byte-matcher.js'
import { type ByteString, decodeUtf8, encodeUtf8, type Span, trimBytes } from './byte-string.js'
import {
  forEachAssignedSecret,
  forEachInlineSecret,
  forEachLine,
  forEachRandomToken,
} from './secret-parts.js'

/** Booleans and small numbers are not sensitive, and redacting them would garble most lines. */
const TRIVIAL_VALUE = /^(.?|\d\d|true|false|yes|no|on|off|null|none|enabled|disabled)$/isu
const MAX_TRIVIAL_BYTES = 8

// A part of a value is recognized if it contains a whole window. Text has the longer window, because
// it shares phrases and host names with ordinary messages.
const TEXT_WINDOW = 32
const RANDOM_WINDOW = 16

// A small value has a window at every offset, so that no piece is left of a copy that was cut short.
// That takes memory, so the windows of a large value overlap by only one byte.
const MAX_TOTAL_SMALL_BYTES = 256 * 1024
const SPARSE_WINDOWS: Windows = { length: TEXT_WINDOW, step: TEXT_WINDOW - 1 }

/** With fewer bytes than this, a match that skips some would too often be a coincidence. */
const MIN_INEXACT_LENGTH = 8

/** All bytes but whitespace, control characters, quotes and backslashes. */
const UNCHANGED_BY_LAYOUT = /[^\0- \x7f"'\\]/
const UNCHANGED_BY_DECODING = /[^\0- \x7f-\xff"'\\]/

/** Finds secret values, and the parts of them that are secret by themselves, in decoded text. */
export class SecretIndex {
  readonly #exact = new ByteMatcher(/[^]/, 2)
  /** Matches however a value was quoted, indented, folded or wrapped. */
  readonly #anyLayout = new ByteMatcher(UNCHANGED_BY_LAYOUT, MIN_INEXACT_LENGTH)
  /** Matches binary data that was printed as text, which replaces the bytes that are not UTF-8. */
  readonly #asciiOnly = new ByteMatcher(UNCHANGED_BY_DECODING, MIN_INEXACT_LENGTH)
  #smallBytesLeft = MAX_TOTAL_SMALL_BYTES

  add(value: Buffer): void {
    const bytes = value.toString('latin1')
    // No value takes all that is left, so that there is still room for a password after it.
    const isSmall = bytes.length <= this.#smallBytesLeft / 2
    if (isSmall) this.#smallBytesLeft -= bytes.length
    const windowsOf = (length: number): Windows => ({ length, step: isSmall ? 1 : length - 1 })

    const isText = isUtf8(value)
    if (isText) this.#addValue(bytes, windowsOf(TEXT_WINDOW))
    else if (!isTrivial(bytes)) {
      this.#exact.add(bytes, windowsOf(RANDOM_WINDOW))
      this.#asciiOnly.add(bytes, windowsOf(TEXT_WINDOW))
      if (isSmall) this.#addValue(encodeUtf8(value.toString()), SPARSE_WINDOWS)
      // Without a NUL, it may be a configuration file in another encoding.
      else if (value.includes(0)) return
    }

    const addSecret = (secret: ByteString): void => this.#addValue(secret, SPARSE_WINDOWS)
    const otherLines = forEachAssignedSecret(bytes, addSecret)
    forEachInlineSecret(otherLines, addSecret)
    const text = isSmall ? bytes : otherLines
    const tokenWindows = isSmall ? windowsOf(RANDOM_WINDOW) : SPARSE_WINDOWS
    // Text of a single line has been added already, without the whitespace around it.
    const wholeLength = (isText ? trimBytes(bytes) : bytes).length
    forEachLine(text, (line) => {
      if (line.length < wholeLength) this.#addText(line, SPARSE_WINDOWS)
    })
    forEachRandomToken(text, (token) => this.#addText(token, tokenWindows))
  }

  /** Returns the matches, which may overlap. */
  find(text: ByteString): Span[] {
    return [this.#exact, this.#anyLayout, this.#asciiOnly].flatMap((matcher) => matcher.find(text))
  }

  /** Like `addText`, but also covers the quotes, whitespace and control characters at its ends. */
  #addValue(value: ByteString, windows: Windows): void {
    const trimmed = trimBytes(value)
    if (isTrivial(trimmed)) return
    this.#addText(trimmed, windows)
    if (UNCHANGED_BY_LAYOUT.test(value.charAt(0)) && UNCHANGED_BY_LAYOUT.test(value.slice(-1))) {
      return
    }
    for (const text of [value, trimmed]) {
      this.#exact.add(text.slice(0, TEXT_WINDOW), SPARSE_WINDOWS)
      this.#exact.add(text.slice(-TEXT_WINDOW), SPARSE_WINDOWS)
    }
  }

  #addText(text: ByteString, windows: Windows): void {
    if (isTrivial(text)) return
    if (!this.#anyLayout.add(text, windows)) this.#exact.add(text, windows)
  }
}

function isTrivial(bytes: ByteString): boolean {
  if (bytes.length > MAX_TRIVIAL_BYTES) return false
  return TRIVIAL_VALUE.test(/[\x80-\xff]/.test(bytes) ? decodeUtf8(bytes) : bytes)
}
