import { type ByteString, type Span, toByteTable } from './byte-string.js'
import { FingerprintSet } from './fingerprint-set.js'

/** How a string that is longer than `length` is split into overlapping windows. */
export interface Windows {
  /** At most 32. */
  length: number
  /** The distance between their starts. With 1, any copy of `length` or more bytes matches whole. */
  step: number
}

const PREFIX_LENGTH = 4
const PREFIX_TABLE_BITS = 16
/** Overlapping matches of at least this length are returned as one. */
const MIN_MERGED_LENGTH = 16

/**
 * Finds any number of byte strings in one pass over a text. It stores only fingerprints, so it
 * needs less memory than the strings do. A false match, which only hides more than is needed, has
 * a chance of about one in a hundred million for each lookup when two million windows are stored.
 */
export class ByteMatcher {
  readonly #isSignificant: Uint8Array
  readonly #minLength: number
  readonly #fingerprints = new FingerprintSet()
  /** For each hash of a prefix, a bit for the length of each window that starts with it. */
  readonly #lengthsByPrefix = new Int32Array(2 ** PREFIX_TABLE_BITS)
  /** A bit for the length of each window that is shorter than a prefix. */
  #shortLengths = 0
  #isEmpty = true
  /** The significant bytes of the string that is being added or searched. */
  #buffer = new Uint8Array(1024)

  /**
   * Only bytes that match `significant` are compared, and the others are skipped on both sides.
   * A string needs `minLength` of them to be added.
   */
  constructor(significant: RegExp, minLength: number) {
    this.#isSignificant = toByteTable(significant)
    this.#minLength = minLength
  }

  /** Returns false if `bytes` has too few significant bytes. */
  add(bytes: ByteString, windows: Windows): boolean {
    const count = this.#load(bytes)
    if (count < this.#minLength) return false
    const length = Math.min(count, windows.length)
    for (let start = 0; start < count - length; start += windows.step) {
      this.#addWindow(start, length)
    }
    this.#addWindow(count - length, length)
    this.#isEmpty = false
    return true
  }

  /** Returns the matches, each from its first significant byte to its last. They may overlap. */
  find(text: ByteString): Span[] {
    if (this.#isEmpty) return []
    const count = this.#load(text)
    const matches = this.#findWindows(count)
    if (matches.length === 0 || count === text.length) return matches

    const offsets = new Uint32Array(count)
    for (let offset = 0, index = 0; offset < text.length; offset++) {
      if (this.#isSignificant[text.charCodeAt(offset)]) offsets[index++] = offset
    }
    return matches.map(([start, end]) => [offsets[start] ?? 0, (offsets[end - 1] ?? 0) + 1])
  }

  /** Copies the significant bytes to the buffer, and returns their number. */
  #load(bytes: ByteString): number {
    if (this.#buffer.length < bytes.length + PREFIX_LENGTH) {
      this.#buffer = new Uint8Array(2 * bytes.length)
    }
    const buffer = this.#buffer
    const isSignificant = this.#isSignificant
    let count = 0
    for (let offset = 0; offset < bytes.length; offset++) {
      const byte = bytes.charCodeAt(offset)
      buffer[count] = byte
      count += isSignificant[byte] ?? 0
    }
    return count
  }

  #addWindow(start: number, length: number): void {
    const buffer = this.#buffer
    let first = SEED
    let second = SEED
    for (let index = start; index < start + length; index++) {
      first = mix(first, buffer[index] ?? 0, FIRST_MULTIPLIER)
      second = mix(second, buffer[index] ?? 0, SECOND_MULTIPLIER)
    }
    this.#fingerprints.add(first, second)

    const lengthBit = 1 << (length - 1)
    if (length < PREFIX_LENGTH) this.#shortLengths |= lengthBit
    else {
      const prefix = hashPrefix(buffer, start)
      this.#lengthsByPrefix[prefix] = (this.#lengthsByPrefix[prefix] ?? 0) | lengthBit
    }
  }

  #findWindows(count: number): Span[] {
    const buffer = this.#buffer
    const matches: Span[] = []
    let longMatch: [start: number, end: number] | undefined
    for (let start = 0; start < count; start++) {
      let lengths = (this.#lengthsByPrefix[hashPrefix(buffer, start)] ?? 0) | this.#shortLengths
      let first = SEED
      let second = SEED
      for (let end = start + 1; lengths !== 0 && end <= count; end++, lengths >>>= 1) {
        first = mix(first, buffer[end - 1] ?? 0, FIRST_MULTIPLIER)
        second = mix(second, buffer[end - 1] ?? 0, SECOND_MULTIPLIER)
        if ((lengths & 1) === 0 || !this.#fingerprints.has(first, second)) continue
        if (end - start < MIN_MERGED_LENGTH) matches.push([start, end])
        else if (longMatch && start < longMatch[1]) longMatch[1] = Math.max(longMatch[1], end)
        else matches.push((longMatch = [start, end]))
      }
    }
    return matches
  }
}

// Large odd constants with well-mixed bits, as multiplicative hashing needs.
const SEED = 0x27d4eb2f
const FIRST_MULTIPLIER = 0x9e3779b1 | 0
const SECOND_MULTIPLIER = 0x85ebca6b | 0

/** Extends a hash by one byte, as FNV-1a does. */
function mix(hash: number, byte: number, multiplier: number): number {
  return Math.imul(hash ^ byte, multiplier)
}

function hashPrefix(bytes: Uint8Array, start: number): number {
  let prefix = 0
  for (let index = start; index < start + PREFIX_LENGTH; index++) {
    prefix = (prefix << 8) | (bytes[index] ?? 0)
  }
  return Math.imul(prefix, FIRST_MULTIPLIER) >>> (32 - PREFIX_TABLE_BITS)
}
