import { findCelSyntaxError } from '../health/custom/cel.js'
import { durationHint, parseDuration } from '../model/duration.js'
import { digMap } from '../model/json.js'
import { DEFAULT_MAX_CRASHES, type Directives, type Manifest } from '../model/manifest.js'
import type { KubeObject } from '../model/object.js'
import { suggest } from '../model/suggest.js'
import { hookDirectivesOf } from './hooks.js'
import type { FieldIssue } from './validation/validate.js'

export const ANNOTATION_PREFIX = 'kube-rollout/'

/** Parses an annotation's value. If the value is invalid, returns a sentence on how to fix it. */
type AnnotationParser = (text: string) => Partial<Directives> | string

const PARSERS = new Map<string, AnnotationParser>([
  ['wait', booleanParser('wait')],
  ['progress-deadline', parseProgressDeadline],
  ['required', parseRequired],
  ['max-crashes', parseMaxCrashes],
  ['rollback', booleanParser('rollback')],
  ['ready-when', celParser('readyWhen')],
  ['failed-when', celParser('failedWhen')],
  ['stage', parseStage],
  ['recreate', parseRecreate],
  ['restart-on-config', booleanParser('restartOnConfig')],
  ['prune', booleanParser('prune')],
  ['strategy', parseStrategy],
])

const DEFAULT_DIRECTIVES: Directives = {
  wait: true,
  maxCrashes: DEFAULT_MAX_CRASHES,
  rollback: true,
  restartOnConfig: false,
}

/**
 * Creates a manifest for an object that was not read from a file, such as an object from a stored
 * release. Its annotations were validated when it was first loaded, so errors are ignored here.
 */
export function manifestOf(object: KubeObject): Manifest {
  return { object, directives: parseDirectives(object).directives }
}

/**
 * Parses an object's `kube-rollout/…` annotations. An unknown name is an error only if it looks
 * like a typo. Otherwise it is a warning, because a later version may support it.
 */
export function parseDirectives(object: KubeObject): {
  directives: Directives
  errors: FieldIssue[]
  warnings: FieldIssue[]
} {
  const directives = { ...DEFAULT_DIRECTIVES, ...hookDirectivesOf(object) }
  const errors: FieldIssue[] = []
  const warnings = findPodTemplateDirectives(object)
  for (const [key, text] of Object.entries(digMap(object, 'metadata', 'annotations'))) {
    if (!key.startsWith(ANNOTATION_PREFIX) || typeof text !== 'string') continue
    const path = ['metadata', 'annotations', key]
    const name = key.slice(ANNOTATION_PREFIX.length)
    const result = PARSERS.get(name)?.(text.trim())
    if (typeof result === 'object') Object.assign(directives, result)
    else if (result) errors.push({ path, message: `${key} cannot be "${text}"`, next: result })
    else {
      const message = `${key} is not a known annotation`
      const names = [...PARSERS.keys()]
      const similar = suggest(name, names)
      if (similar) {
        errors.push({ path, message, next: `did you mean ${ANNOTATION_PREFIX}${similar}?` })
      } else warnings.push({ path, message, next: `use one of ${names.join(', ')}.` })
    }
  }
  return { directives, errors, warnings }
}

function findPodTemplateDirectives(object: KubeObject): FieldIssue[] {
  const path = ['spec', 'template', 'metadata', 'annotations']
  return [...PARSERS.keys()]
    .map((name) => ANNOTATION_PREFIX + name)
    .filter((key) => key in digMap(object, ...path))
    .map((key) => ({
      path: [...path, key],
      message: `${key} has no effect on a pod template`,
      next: "move it to the object's own metadata.annotations.",
    }))
}

function booleanParser(key: 'wait' | 'rollback' | 'restartOnConfig' | 'prune'): AnnotationParser {
  return (text) =>
    /^(true|false)$/i.test(text) ? { [key]: /true/i.test(text) } : 'write "true" or "false".'
}

function celParser(key: 'readyWhen' | 'failedWhen'): AnnotationParser {
  return (text) => {
    const error = findCelSyntaxError(text)
    return error === undefined ? { [key]: text } : `fix the CEL expression: ${error}`
  }
}

function parseProgressDeadline(text: string): ReturnType<AnnotationParser> {
  const progressDeadline = parseDuration(text)
  if (progressDeadline === 0) return 'write a duration above zero, such as 20m.'
  return progressDeadline === undefined ? durationHint(text) : { progressDeadline }
}

function parseRequired(text: string): ReturnType<AnnotationParser> {
  if (/^[1-9]\d{0,8}$/.test(text)) return { required: { replicas: Number(text) } }
  const percent = Number(/^(\d+(\.\d+)?)%$/.exec(text)?.[1])
  return percent > 0 && percent <= 100
    ? { required: { percent } }
    : 'write a number of replicas ("1" or more), or a percentage up to 100%, such as 80%.'
}

function parseMaxCrashes(text: string): ReturnType<AnnotationParser> {
  return /^[1-9]\d{0,8}$/.test(text)
    ? { maxCrashes: Number(text) }
    : 'write a whole number ("1" or more).'
}

function parseStage(text: string): ReturnType<AnnotationParser> {
  return /^[-+]?\d{1,9}$/.test(text)
    ? { stage: Number(text) }
    : 'write a whole number, such as "-1" or "2".'
}

function parseRecreate(text: string): ReturnType<AnnotationParser> {
  const recreate = text.toLowerCase()
  return recreate === 'always' || recreate === 'on-immutable'
    ? { recreate }
    : 'write always or on-immutable.'
}

function parseStrategy(text: string): ReturnType<AnnotationParser> {
  return text.toLowerCase() === 'rolling'
    ? { strategy: 'rolling' }
    : 'write rolling, or remove it. Only the `strategy` input chooses canary or blue-green.'
}
