import { ProblemError, type SourcePosition } from '../../model/problem.js'

// These limits are far above real use. They are documented in docs/manifests.md.
const MAX_INPUT_MIB = 64
export const MAX_INPUT_BYTES = MAX_INPUT_MIB * 2 ** 20
const MAX_OBJECTS = 10_000
export const MAX_NESTING_DEPTH = 200
/** Expanding a document's aliases may add at most this many times the document's length. */
export const MAX_ALIAS_EXPANSION_RATIO = 100

/** Counts the bytes and objects that one run has read, and throws as soon as a limit is exceeded. */
export class InputBudget {
  #bytes = 0
  #objects = 0

  get isExceeded(): boolean {
    return this.#bytes > MAX_INPUT_BYTES || this.#objects > MAX_OBJECTS
  }

  addBytes(bytes: number, position: SourcePosition): void {
    this.#bytes += bytes
    if (this.#bytes > MAX_INPUT_BYTES) throw sizeLimitError(position)
  }

  addObjects(objects: number, position: SourcePosition): void {
    this.#objects += objects
    if (this.#objects > MAX_OBJECTS) throw limitError(`${MAX_OBJECTS} objects`, position)
  }
}

export function sizeLimitError(position?: SourcePosition): ProblemError {
  return limitError(`${MAX_INPUT_MIB} MiB`, position)
}

function limitError(limit: string, position?: SourcePosition): ProblemError {
  return new ProblemError({
    reason: 'InvalidManifest',
    message: `the manifests exceed the limit of ${limit}`,
    position,
    next: 'list only the files to deploy, or split the deploy into several smaller ones.',
  })
}
