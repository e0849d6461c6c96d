import { isUtf8 } from 'node:buffer'
import { decodeText } from '../../model/decode.js'
import { ParseError } from './errors.js'

const REPLACEMENT_CHARACTER = '\uFFFD'

/**
 * Returns the text of a manifest file, with `\n` line endings. Throws a `ParseError` if the bytes
 * are not valid text, so that corrupted values are never deployed.
 */
export function toManifestText(bytes: Buffer): string {
  const text = decodeText(bytes)
  if (text.includes('\0')) {
    throw new ParseError(
      findLineOf('\0', text),
      'the file contains a NUL character, so it may be binary, UTF-32, or UTF-16 without a byte order mark',
      'save the file as UTF-8, without NUL characters.',
    )
  }
  if (text.includes(REPLACEMENT_CHARACTER) && !isLossless(bytes, text)) {
    throw new ParseError(
      findLineOf(REPLACEMENT_CHARACTER, text),
      'the file is not valid UTF-8 or UTF-16 text',
      'save the file as UTF-8.',
    )
  }
  return text.replace(/\r\n?/g, '\n')
}

/** Whether `text` represents `bytes` exactly, which means that its U+FFFD are really in the file. */
function isLossless(bytes: Buffer, text: string): boolean {
  if (isUtf8(bytes)) return true
  const utf16 = Buffer.from(`\uFEFF${text}`, 'utf16le')
  return bytes.equals(utf16) || bytes.equals(utf16.swap16())
}

function findLineOf(character: string, text: string): number {
  return text.slice(0, text.indexOf(character)).split(/\r\n?|\n/).length
}
