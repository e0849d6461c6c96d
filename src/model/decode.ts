// The "lite" entry point leaves out the tables of legacy multi-byte encodings, which take 170 kB.
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'

/**
 * Decodes UTF-8, or UTF-16 with a byte order mark, which is what Windows PowerShell's `>` writes.
 * This is the WHATWG "decode" algorithm: it drops the mark and turns invalid bytes into U+FFFD.
 * `TextDecoder` cannot be used, because it does not choose the encoding from the mark.
 */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8')
}
