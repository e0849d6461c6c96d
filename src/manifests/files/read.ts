import { createReadStream } from 'node:fs'
import { relative, resolve, sep } from 'node:path'
import { unlessAborted } from '../../model/abort.js'
import type { Host } from '../../model/host.js'
import { digList, digMap } from '../../model/json.js'
import { ProblemError, type Note, type Problem } from '../../model/problem.js'
import { pluralize, formatList } from '../../model/text.js'
import { readKustomization } from '../kustomize/read.js'
import { parseFile, type Document, type ParsedFile } from '../parse/documents.js'
import { InputBudget, MAX_INPUT_BYTES } from '../parse/limits.js'
import { flattenList } from '../parse/lists.js'
import { findInputFiles, type InputFile } from './find.js'
import { expandGlob } from './glob.js'

/** The parts of a run that reading manifests depends on. */
export interface ReadContext {
  host: Host
  signal: AbortSignal
  reporter: { notice(note: Note): void; warning(note: Note): void }
}

/** One parsed file or built kustomization, with each List replaced by its items. */
export interface ManifestFile extends ParsedFile {
  /** Relative to the working directory, with forward slashes, or `-` for standard input. */
  path: string
  /** The entry of the `manifests` input that matched this file. */
  entry: string
}

export interface ManifestFiles {
  files: ManifestFile[]
  /** The files, links and folders that yielded no object, in the same form as a file's `path`. */
  skippedInputs: string[]
}

/**
 * Reads the files that the entries of the `manifests` input match. Throws one error that lists
 * every entry that could not be read.
 */
export async function readFiles(entries: string[], context: ReadContext): Promise<ManifestFiles> {
  const { host, reporter } = context
  const isExclusion = (entry: string): boolean => entry.startsWith('!')
  const excluded = entries.filter(isExclusion).flatMap((entry) => {
    const pattern = entry.slice(1)
    // The path itself is listed because a broken link matches nothing.
    return [resolve(host.cwd, pattern), ...expandGlob(pattern, host).matches]
  })
  const budget = new InputBudget()
  const files: ManifestFile[] = []
  const skipped = new Set<string>()
  const problems: Problem[] = []

  for (const entry of entries.filter((entry) => !isExclusion(entry))) {
    try {
      for (const input of findInputFiles(entry, excluded, host)) {
        const path = relativePathOf(input, host)
        const parsed = await readInputFile(input, budget, context)
        const documents = parsed?.documents.flatMap(flattenList) ?? []
        budget.addObjects(documents.length, { file: input.path })
        if (parsed) files.push({ ...parsed, documents, path, entry })
        // A file that an entry names is never skipped: it is an error if it has no objects.
        const isNamed = input.type === 'explicit' || input.type === 'stdin'
        if (!isNamed && documents.length === 0 && !parsed?.problems.length) skipped.add(path)
      }
    } catch (error) {
      context.signal.throwIfAborted()
      problems.push(...explainReadError(error, entry))
      if (budget.isExceeded) break
    }
  }
  if (skipped.size > 0) {
    const message = `skipped ${pluralize(skipped.size, 'input')} with no Kubernetes object`
    reporter.notice({ message, detail: formatList([...skipped]) })
  }
  if (problems.length > 0) throw new ProblemError(problems)
  return { files, skippedInputs: [...skipped] }
}

function relativePathOf({ type, path }: InputFile, { cwd }: Host): string {
  return type === 'stdin' ? path : relative(cwd, path).replaceAll(sep, '/')
}

/** Returns undefined for a dead end, or a file that was discovered in a folder or a glob and is not a manifest. */
async function readInputFile(
  input: InputFile,
  budget: InputBudget,
  context: ReadContext,
): Promise<ParsedFile | undefined> {
  if (input.type === 'dead-end') return undefined
  if (input.type === 'kustomization') return readKustomization(input.path, budget, context)
  const bytes = await readBytes(input, context)
  const parsed = parseFile(bytes, input.path, budget)
  return input.type !== 'discovered' || looksLikeManifest(parsed, bytes) ? parsed : undefined
}

export async function readBytes(
  { type, path }: InputFile,
  { host, signal }: ReadContext,
): Promise<Buffer> {
  if (type === 'stdin') {
    if (host.stdin) return unlessAborted(signal, host.stdin())
    const message = 'manifests: "-" means standard input, which is not available here'
    throw new ProblemError({ reason: 'InvalidInput', message, next: 'give a file path instead.' })
  }
  // A pipe has no size to check in advance, so this reads at most one byte more than the limit.
  const stream = createReadStream(path, { end: MAX_INPUT_BYTES, highWaterMark: 2 ** 20, signal })
  return Buffer.concat((await stream.toArray()) as Buffer[])
}

/**
 * A broken manifest must not be skipped as an unrelated file, so any sign of an `apiVersion` or a
 * `kind` is enough.
 */
function looksLikeManifest({ documents, problems }: ParsedFile, bytes: Buffer): boolean {
  const hasTypeMeta = (value: unknown): boolean =>
    Object.keys(digMap(value)).some((key) => /^(apiVersion|kind)$/i.test(key))
  const hasObject = ({ value }: Document): boolean =>
    hasTypeMeta(value) || digList(value).some(hasTypeMeta)
  if (documents.some(hasObject)) return true
  const isMalformed =
    problems.length > 0 || documents.some(({ value }) => typeof value === 'string')
  // The file may not be valid text, so this searches its bytes, ignoring the zeros of UTF-16.
  return isMalformed && /apiVersion|\bkind"?:/.test(bytes.toString('latin1').replaceAll('\0', ''))
}

/** Converts a file system error to a problem. Rethrows any unexpected error. */
function explainReadError(error: unknown, entry: string): Problem[] {
  if (error instanceof ProblemError) return error.problems
  const { code, path, syscall } = error as NodeJS.ErrnoException
  if (!syscall) throw error
  return [
    {
      reason: 'InvalidInput',
      message: `manifests: "${entry}" cannot be read (${code ?? syscall})`,
      ...(path && { position: { file: path } }),
      next: 'check the file permissions, and check for broken symbolic links.',
    },
  ]
}
