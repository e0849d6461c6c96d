import type { Hook } from './hook.js'
import type { FieldPath } from './json.js'
import type { KubeObject } from './object.js'

/** The settings in an object's `kube-rollout/…` annotations, validated and with defaults applied. */
export interface Directives {
  wait: boolean
  /** In milliseconds. */
  progressDeadline?: number
  /** How many replicas must be ready. */
  required?: { percent: number } | { replicas: number }
  maxCrashes: number
  rollback: boolean
  /** A CEL expression. */
  readyWhen?: string
  /** A CEL expression. */
  failedWhen?: string
  /** Undefined if the object sets no stage. Some kinds are then applied before every stage. */
  stage?: number
  recreate?: 'always' | 'on-immutable'
  restartOnConfig: boolean
  prune?: boolean
  /** The Deployment gets no candidate in a canary or blue-green deploy. */
  strategy?: 'rolling'
  /** From its `helm.sh/hook` annotations. */
  hook?: Hook
}

/**
 * The line numbers of a YAML value, in the same shape as the value. A scalar is only its line
 * number, to save memory. The line of a map's field is the line of its key.
 */
export type LineTree =
  | number
  | { line: number; children: LineTree[] | Record<string, LineTree> }
  /** A `"${NAME}"`, whose quotes keep the variable's value text. */
  | { line: number; isQuotedPlaceholder: true }

/** Where an object was written. Use `positionOf` to look up the position of a field. */
export interface ManifestSource {
  /** An absolute path, or `-` for standard input. */
  file: string
  /** Missing if Helm or Kustomize generated the YAML, whose lines are not those of `file`. */
  lines?: LineTree
  /** Present if Kustomize built the object. `file` is then the kustomization. */
  kustomize?: KustomizeTrace
}

/** The data needed to trace each field of a built object to a base or a patch. */
export interface KustomizeTrace {
  /** The object that Kustomize printed. */
  output: unknown
  /** The documents that the object was built from, bases first. They may contain Secret values. */
  inputs: { value: unknown; source: ManifestSource }[]
}

/** An object to deploy. It is plain data. Never log or store it whole: `source` can contain Secret values. */
export interface Manifest {
  object: KubeObject
  directives: Directives
  /** Missing if the object was not read from a file, such as an object from a stored release. */
  source?: ManifestSource
  /**
   * The file or kustomization that was read, relative to the working directory. It differs from
   * `source` for generated YAML, whose source is a template or a base.
   */
  input?: string
  /** The fields that `vars` filled with what may be a number or a boolean, unless their schema says text. */
  variableFields?: FieldPath[]
  /** With `keep-images`, the `image` fields that `images` did not set. */
  keptImages?: FieldPath[]
}

export const DEFAULT_MAX_CRASHES = 3
