import { digMap, digString, isMap } from '../model/json.js'
import type { Manifest } from '../model/manifest.js'
import { describeObject, objectRefOf, type KubeObject } from '../model/object.js'
import { ProblemError, type Note, type Problem } from '../model/problem.js'
import { pluralize, formatList } from '../model/text.js'
import {
  checkBase64,
  checkIdentity,
  checkSecretKeys,
  checkTemplates,
  checkTexts,
  fillEmptyTexts,
} from './checks.js'
import { readDirectives } from './directives.js'
import type { Document } from './documents.js'
import { findDuplicates } from './duplicates.js'
import type { Fault } from './fault.js'
import { isIdleHook, traceTemplates } from './helm.js'
import { addPullSecrets, setImages } from './overrides.js'
import { readFiles, type ReadContext, type ReadFile } from './read.js'
import { removeServerFields } from './saved.js'

export interface ManifestRequest {
  manifests: string[]
  images: string[]
  imagePullSecrets: string[]
}

/** The objects to deploy, in input order. Throws every problem in them at once. */
export async function loadManifests(
  request: ManifestRequest,
  context: ReadContext,
): Promise<Manifest[]> {
  const { host, reporter } = context
  const entries = [...new Set(request.manifests)]
  const read = await readFiles(entries, context)
  // Entries may overlap, as when a file is named first and then its folder.
  const files = [...new Map(read.map((file) => [file.file, file])).values()]
  const problems = files.flatMap((file) => [...file.problems, ...file.inexact])
  for (const warning of files.flatMap((file) => file.warnings)) reporter.warning(warning)

  const documents = files.flatMap((file) => file.documents)
  const named = traceTemplates(documents, host.cwd).flatMap((document) => {
    const nameless = identityProblems(document)
    problems.push(...nameless)
    return nameless.length > 0 ? [] : { object: objectOf(document.value), locate: document.locate }
  })
  const kept = withoutIdleHooks(named, reporter)

  const objects = kept.map(({ object }) => object)
  const imageProblems = setImages(objects, request.images)
  addPullSecrets(objects, request.imagePullSecrets)

  // After `images`, which may have replaced a placeholder.
  const manifests = kept.map(({ object, locate }): Manifest => {
    removeServerFields(object)
    fillEmptyTexts(object)
    const { directives, faults, warnings } = readDirectives(object)
    const noteOf = ({ path, ...fault }: Fault): Note => ({
      ...fault,
      object: objectRefOf(object),
      position: locate(path),
    })
    for (const warning of warnings) reporter.warning(noteOf(warning))
    const checks = [checkTexts, checkBase64, checkSecretKeys, checkTemplates]
    for (const fault of [...checks.flatMap((check) => check(object)), ...faults]) {
      problems.push({ ...noteOf(fault), reason: 'InvalidManifest' })
    }
    return { object, directives, locate }
  })

  refuse([...problems, ...findDuplicates(manifests, host.cwd)])
  // Only now, as a broken file would make an entry seem to match nothing.
  refuse(findEmptyEntries(entries, read, manifests.length))
  refuse(imageProblems)
  return manifests
}

/** Objects exactly as they were saved from a cluster, with none of the checks of a deploy. */
export async function readObjects(paths: string[], context: ReadContext): Promise<KubeObject[]> {
  const files = await readFiles(paths, context)
  const documents = files.flatMap((file) => file.documents)
  const valuesOf = ({ value }: Document): unknown[] => [value].flat()
  refuse([
    ...files.flatMap((file) => file.problems),
    ...documents.filter((document) => !valuesOf(document).every(isMap)).flatMap(identityProblems),
  ])
  return documents.flatMap(valuesOf).map(objectOf)
}

function identityProblems({ value, locate }: Document): Problem[] {
  return checkIdentity(value).map(({ path, ...fault }) => ({
    ...fault,
    reason: 'InvalidManifest',
    position: locate(path),
  }))
}

function objectOf(value: unknown): KubeObject {
  return {
    ...digMap(value),
    apiVersion: digString(value, 'apiVersion') ?? '',
    kind: digString(value, 'kind') ?? '',
    metadata: { ...digMap(value, 'metadata'), name: digString(value, 'metadata', 'name') ?? '' },
  }
}

function withoutIdleHooks<T extends { object: KubeObject }>(
  all: T[],
  reporter: ReadContext['reporter'],
): T[] {
  const hooks = all.map(({ object }) => object).filter(isIdleHook)
  if (hooks.length > 0) {
    reporter.notice({
      message: `left out ${pluralize(hooks.length, 'Helm hook')} for tests, deletes or rollbacks`,
      detail: formatList(hooks.map(objectRefOf).map(describeObject)),
    })
  }
  return all.filter(({ object }) => !isIdleHook(object))
}

/** An entry with nothing in it may be a render that failed: `prune` would delete its objects. */
function findEmptyEntries(entries: string[], files: ReadFile[], kept: number): Problem[] {
  const full = new Set(files.filter((file) => file.documents.length > 0).map(({ entry }) => entry))
  const empty = entries.filter((entry) => !entry.startsWith('!') && !full.has(entry))
  return (kept === 0 && empty.length === 0 ? [entries.join(', ')] : empty).map((entry) => ({
    reason: 'InvalidInput',
    message: `manifests: "${entry}" holds no objects to deploy`,
    next: 'check that the step which writes it succeeded; in a folder, only .yaml, .yml and .json files are read.',
  }))
}

function refuse(problems: Problem[]): void {
  if (problems.length > 0) throw new ProblemError(problems)
}
