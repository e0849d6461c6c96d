import type { Host } from '../../model/host.js'
import { ProblemError } from '../../model/problem.js'
import { parseFile, type ParsedFile } from '../parse/documents.js'
import type { InputBudget } from '../parse/limits.js'
import { buildKustomization } from './build.js'
import { readKustomizeInputs } from './inputs.js'
import { linkToInputs } from './trace.js'

/** Builds a kustomization and parses the output. Positions point at the bases and patches. */
export async function readKustomization(
  file: string,
  budget: InputBudget,
  { host, signal }: { host: Host; signal: AbortSignal },
): Promise<ParsedFile> {
  const inputs = readKustomizeInputs(file)
  const bytes = await buildKustomization(file, host, signal).catch((error: unknown) => {
    // A syntax error in an input is the likely cause and has a line number, so it is listed first.
    throw error instanceof ProblemError
      ? new ProblemError([...inputs.problems, ...error.problems])
      : error
  })
  const { documents, problems, inexactNumbers } = parseFile(bytes, file, budget)
  // These line numbers refer to Kustomize's output, which the user never sees.
  for (const problem of [...problems, ...inexactNumbers]) problem.position = { file }
  const linked = linkToInputs(documents, inputs.documents, file)
  return { documents: linked, problems, inexactNumbers, warnings: [] }
}
