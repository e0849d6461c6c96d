import { isAppliedByDeploy } from '../model/hook.js'
import { digMap, digString, isMap } from '../model/json.js'
import type { Manifest } from '../model/manifest.js'
import { objectRefOf, type KubeObject } from '../model/object.js'
import { ProblemError, type Note, type Problem } from '../model/problem.js'
import type { Variable } from '../model/variable.js'
import { parseDirectives } from './directives.js'
import { mergeDuplicates } from './duplicates.js'
import { readFiles, type ManifestFile, type ReadContext } from './files/read.js'
import { linkToHelmTemplates } from './helm-templates.js'
import { withoutSkippedHooks } from './hooks.js'
import { setImages } from './images/overrides.js'
import { addPullSecrets } from './images/pull-secrets.js'
import type { Document } from './parse/documents.js'
import { findPosition } from './position.js'
import { removeServerFields } from './server-fields.js'
import { fillEmptyStrings } from './validation/string-maps.js'
import { findUnfilledPlaceholders } from './validation/unfilled-placeholders.js'
import { validateFields, validateIdentity, type FieldIssue } from './validation/validate.js'
import { fillVariables, type VariableContext } from './variables.js'

/** The inputs that determine which objects are deployed. */
export interface ManifestRequest {
  manifests: string[]
  vars: Variable[]
  images: string[]
  keepImages: boolean
  imagePullSecrets: string[]
}

export interface LoadedManifests {
  /** In input order. */
  manifests: Manifest[]
  /** The files, links and folders that yielded no object. Pruning must not treat them as deleted. */
  skippedInputs: string[]
}

/** Returns the objects to deploy, starting with those of a rendered `chart`. Throws one error with all their problems. */
export async function loadManifests(
  request: ManifestRequest,
  context: ReadContext & VariableContext,
  chart?: ManifestFile,
): Promise<LoadedManifests> {
  const { host, reporter } = context
  const entries = [...new Set(request.manifests)]
  const { files: matchedFiles, skippedInputs } = await readFiles(entries, context)
  // Entries may overlap, for example when one is a file and the next is that file's folder.
  const files = [...new Map(matchedFiles.map((file) => [file.path, file])).values()]
  if (chart) files.unshift(chart)
  const problems = files.flatMap((file) => [...file.problems, ...file.inexactNumbers])
  for (const warning of files.flatMap((file) => file.warnings)) reporter.warning(warning)

  const documents = files.flatMap((file) =>
    file.documents.map((document) => ({ ...document, input: file.path })),
  )
  const filled = fillVariables(documents, request.vars, context)
  const identified = linkToHelmTemplates(filled, host.cwd).flatMap((document) => {
    const identityProblems = findIdentityProblems(document)
    problems.push(...identityProblems)
    if (identityProblems.length > 0) return []
    const { value, source, input, variableFields } = document
    return { object: toKubeObject(value), source, input, variableFields }
  })
  const deployable = withoutSkippedHooks(identified, reporter)

  const objects = deployable.map(({ object }) => object)
  const { problems: imageProblems, unnamed } = setImages(objects, request.images)
  addPullSecrets(objects, request.imagePullSecrets)

  // Fields are validated after `setImages`, which may replace a placeholder that would be invalid.
  const manifests = deployable.map(({ object, source, input, variableFields }): Manifest => {
    removeServerFields(object)
    fillEmptyStrings(object)
    const { directives, errors, warnings } = parseDirectives(object)
    const toNote = ({ path, ...issue }: FieldIssue): Note => ({
      ...issue,
      object: objectRefOf(object),
      position: findPosition(source, path),
    })
    for (const warning of [...warnings, ...findUnfilledPlaceholders(object)]) {
      reporter.warning(toNote(warning))
    }
    for (const error of [...validateFields(object), ...errors]) {
      problems.push({ ...toNote(error), reason: 'InvalidManifest' })
    }
    const keptImages = request.keepImages ? unnamed.get(object) : undefined
    return { object, directives, source, input, variableFields, keptImages }
  })

  const { unique, problems: duplicates } = mergeDuplicates(manifests, host.cwd)
  throwIfAny([...problems, ...duplicates])
  // These come last, because an invalid file also makes entries look empty and images unmatched.
  if (chart?.documents.length === 0) throw new ProblemError(emptyChartProblem(chart))
  throwIfAny(findEmptyEntries(entries, matchedFiles).map(emptyEntryProblem))
  if (!objects.some(isAppliedByDeploy)) {
    throw new ProblemError(
      chart && entries.length === 0
        ? emptyChartProblem(chart)
        : emptyEntryProblem(entries.join(', ')),
    )
  }
  throwIfAny(imageProblems)
  return { manifests: unique, skippedInputs }
}

/** Returns objects exactly as they were saved from a cluster, without a deploy's validation. */
export async function readObjects(paths: string[], context: ReadContext): Promise<KubeObject[]> {
  const { files } = await readFiles(paths, context)
  const documents = files.flatMap((file) => file.documents)
  const valuesOf = ({ value }: Document): unknown[] => [value].flat()
  const nonObjects = documents.filter((document) => !valuesOf(document).every(isMap))
  throwIfAny([
    ...files.flatMap((file) => file.problems),
    ...nonObjects.flatMap(findIdentityProblems),
  ])
  return documents.flatMap(valuesOf).map(toKubeObject)
}

function findIdentityProblems({ value, source }: Document): Problem[] {
  return validateIdentity(value).map(({ path, ...issue }) => ({
    ...issue,
    reason: 'InvalidManifest',
    position: findPosition(source, path),
  }))
}

function toKubeObject(value: unknown): KubeObject {
  return {
    ...digMap(value),
    apiVersion: digString(value, 'apiVersion') ?? '',
    kind: digString(value, 'kind') ?? '',
    metadata: { ...digMap(value, 'metadata'), name: digString(value, 'metadata', 'name') ?? '' },
  }
}

/**
 * An entry with no objects is an error, because it may be the output of a render step that failed.
 * `prune` would then delete the objects that the entry should have contained.
 */
function findEmptyEntries(entries: string[], files: ManifestFile[]): string[] {
  const nonEmpty = new Set(
    files.filter((file) => file.documents.length > 0).map(({ entry }) => entry),
  )
  return entries.filter((entry) => !entry.startsWith('!') && !nonEmpty.has(entry))
}

function emptyEntryProblem(entry: string): Problem {
  return {
    reason: 'InvalidInput',
    message: `manifests: "${entry}" contains no objects to deploy`,
    next: 'check that the step which writes it succeeded. In a folder, only .yaml, .yml and .json files are read.',
  }
}

function emptyChartProblem({ entry }: ManifestFile): Problem {
  return {
    reason: 'InvalidInput',
    message: `chart: "${entry}" renders no objects`,
    next: 'check that its templates/ folder is checked out, and that the values enable something.',
  }
}

function throwIfAny(problems: Problem[]): void {
  if (problems.length > 0) throw new ProblemError(problems)
}
