// Reads the `checks` input, which is either YAML or the path of a file.
import { createReadStream } from 'node:fs'
import { resolve } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { type Document, parseFile } from '../../manifests/parse/documents.js'
import { InputBudget } from '../../manifests/parse/limits.js'
import { findSubtree } from '../../manifests/parse/lines.js'
import { isMap } from '../../model/json.js'
import { type Note, type Problem, ProblemError } from '../../model/problem.js'
import { type Check, describeMistake } from '../core/check.js'
import { CheckFields } from './fields.js'
import { parseCheck } from './parse.js'

const MAX_KIB = 256
const MAX_BYTES = MAX_KIB * 1024
const MAX_CHECKS = 50

// Anything else is a path. A Windows path has a colon, but no space follows it.
const YAML_TEXT = /^[[{]|^-(\s|$)|:\s|[\r\n]/

export interface ReadChecksOptions {
  cwd: string
  signal: AbortSignal
  warn: (note: Note) => void
}

/** Throws one error that lists every mistake. */
export async function readChecks(input: string, context: ReadChecksOptions): Promise<Check[]> {
  const file = YAML_TEXT.test(input) ? undefined : resolve(context.cwd, input)
  const bytes = file ? await readFile(file, input, context.signal) : Buffer.from(input)
  const mistake = (line: number, message: string, next?: string): Problem => ({
    reason: 'InvalidInput',
    ...describeMistake({ file, lines: { line } }, undefined, message),
    next,
  })
  const restate = ({ position, message, next }: Note): Problem =>
    mistake(position?.line ?? 1, message, next)
  if (bytes.length > MAX_BYTES) {
    const next = 'move long commands and request bodies into scripts.'
    throw new ProblemError(mistake(1, `they exceed the limit of ${MAX_KIB} KiB`, next))
  }

  const { documents, problems, warnings } = parseFile(bytes, file ?? '', new InputBudget())
  if (problems.length > 0) throw new ProblemError(problems.map(restate))
  for (const warning of warnings) context.warn({ ...restate(warning), reason: undefined })
  // A file that came out empty must not let a deploy pass unchecked.
  if (documents.length === 0) {
    throw new ProblemError(mistake(1, 'there are none', 'add a check, or write [] for no checks.'))
  }

  const entries = documents.flatMap((document) => entriesOf(document, file))
  if (entries.length > MAX_CHECKS) {
    const next = 'move the requests into a script, and run it with a `run` check.'
    throw new ProblemError(mistake(1, `there are more than the limit of ${MAX_CHECKS}`, next))
  }
  const checks = entries.flatMap((fields) => parseCheck(fields) ?? [])
  const mistakes = entries.flatMap((fields) => fields.problems)
  if (mistakes.length > 0) throw new ProblemError(mistakes)
  return withUniqueNames(checks)
}

function readFile(file: string, input: string, signal: AbortSignal): Promise<Buffer> {
  return buffer(createReadStream(file, { end: MAX_BYTES, signal })).catch((error: unknown) => {
    signal.throwIfAborted()
    // A URL may hold a credential.
    const name = input.includes('://') ? 'a URL is not a list of checks, and' : `"${input}"`
    throw new ProblemError({
      reason: 'InvalidInput',
      message: `checks: ${name} cannot be read as a file (${String((error as NodeJS.ErrnoException).code)})`,
      next: 'give the path of a file that is checked out, or a YAML list such as `- http: http://web/`.',
    })
  })
}

function entriesOf({ value, source: { lines = 1 } }: Document, file?: string): CheckFields[] {
  if (Array.isArray(value)) {
    return value.map((entry, index) => new CheckFields(entry, findSubtree(lines, [index]), file))
  }
  const fields = new CheckFields(value, lines, file)
  const next =
    isMap(value) && 'checks' in value
      ? 'remove the `checks:` line above the list.'
      : 'start each check with a dash: `- http: http://web/`.'
  fields.reject(undefined, 'they must be a list', next)
  throw new ProblemError(fields.problems)
}

/** Results are reported by name, so a repeated name gets a number. */
function withUniqueNames(checks: readonly Check[]): Check[] {
  const used = new Set<string>()
  return checks.map((check) => {
    let { name } = check
    for (let number = 2; used.has(name); number++) name = `${check.name} (${number})`
    used.add(name)
    return { ...check, name }
  })
}
