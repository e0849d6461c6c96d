import { createReadStream } from 'node:fs'
import { relative } from 'node:path'
import { unlessAborted } from '../model/abort.js'
import type { Host } from '../model/host.js'
import { digList, digMap } from '../model/json.js'
import { ProblemError, type Note, type Problem } from '../model/problem.js'
import { pluralize, formatList } from '../model/text.js'
import { parseFile, type Document, type ParsedFile } from './documents.js'
import { expand, findSources, type Source } from './find.js'
import { readKustomization } from './kustomize/read.js'
import { Budget, MOST_BYTES } from './limits.js'
import { flatten } from './lists.js'

export interface ReadContext {
  host: Host
  signal: AbortSignal
  reporter: { notice(note: Note): void; warning(note: Note): void }
}

/** One file or kustomization, with its Lists flattened. */
export interface ReadFile extends ParsedFile {
  file: string
  /** The entry of `manifests` that led to it. */
  entry: string
}

/** Reads what the entries of `manifests` name. Throws for all the entries at fault at once. */
export async function readFiles(entries: string[], context: ReadContext): Promise<ReadFile[]> {
  const { host, reporter } = context
  const isExclusion = (entry: string): boolean => entry.startsWith('!')
  const excluded = entries.filter(isExclusion).flatMap((entry) => expand(entry.slice(1), host))
  const budget = new Budget()
  const files: ReadFile[] = []
  const skipped = new Set<string>()
  const problems: Problem[] = []

  for (const entry of entries.filter((entry) => !isExclusion(entry))) {
    try {
      for (const source of findSources(entry, excluded, host)) {
        const { file } = source
        const parsed = await readSource(source, budget, context)
        const documents = parsed?.documents.flatMap(flatten) ?? []
        budget.spendObjects(documents.length, { file })
        if (parsed) files.push({ ...parsed, documents, file, entry })
        else skipped.add(relative(host.cwd, file))
      }
    } catch (error) {
      context.signal.throwIfAborted()
      problems.push(...readingProblems(error, entry))
      if (budget.isSpent) break
    }
  }
  if (skipped.size > 0) {
    const message = `skipped ${pluralize(skipped.size, 'file')} with no Kubernetes object`
    reporter.notice({ message, detail: formatList([...skipped]) })
  }
  if (problems.length > 0) throw new ProblemError(problems)
  return files
}

/** Undefined for a file that was only found, and is no manifest. */
async function readSource(
  source: Source,
  budget: Budget,
  context: ReadContext,
): Promise<ParsedFile | undefined> {
  if (source.type === 'kustomization') return readKustomization(source.file, budget, context)
  const bytes = await bytesOf(source, context)
  const parsed = parseFile(bytes, source.file, budget)
  return source.type !== 'found' || isManifest(parsed, bytes) ? parsed : undefined
}

async function bytesOf({ type, file }: Source, { host, signal }: ReadContext): Promise<Buffer> {
  if (type === 'stdin') {
    if (host.stdin) return unlessAborted(signal, host.stdin())
    const message = 'manifests: "-" means standard input, and there is none here'
    throw new ProblemError({ reason: 'InvalidInput', message, next: 'name a file instead.' })
  }
  // One byte past the limit is enough to refuse a file, and a pipe has no size to ask for.
  const stream = createReadStream(file, { end: MOST_BYTES, highWaterMark: 2 ** 20, signal })
  return Buffer.concat((await stream.toArray()) as Buffer[])
}

/** A broken manifest must not pass for some other file, so the least sign of one is enough. */
function isManifest({ documents, problems }: ParsedFile, bytes: Buffer): boolean {
  const isTyped = (value: unknown): boolean =>
    Object.keys(digMap(value)).some((key) => /^(apiVersion|kind)$/i.test(key))
  const hasObject = ({ value }: Document): boolean => isTyped(value) || digList(value).some(isTyped)
  if (documents.some(hasObject)) return true
  const couldBeOne = problems.length > 0 || documents.some(({ value }) => typeof value === 'string')
  return couldBeOne && /apiVersion|\bkind"?:/.test(bytes.toString('latin1').replaceAll('\0', ''))
}

function readingProblems(error: unknown, entry: string): Problem[] {
  if (error instanceof ProblemError) return error.problems
  const { code, path, syscall } = error as NodeJS.ErrnoException
  if (!syscall) throw error
  return [
    {
      reason: 'InvalidInput',
      message: `manifests: "${entry}" cannot be read (${code ?? syscall})`,
      ...(path && { position: { file: path } }),
      next: 'check its permissions, and that no link is broken.',
    },
  ]
}
