import type { FieldPath } from './json.js'

/** One line of the `set` input. Its value may be a secret. */
export interface Assignment {
  path: FieldPath
  /** An integer is a bigint, because Helm keeps all 64 bits. */
  value: string | bigint | boolean | null
}
