import { createHash } from 'node:crypto'
import type { Host } from '../model/host.js'
import type { Target } from '../events/event.js'
import type { Settings } from '../settings/settings.js'

/**
 * The hidden first line of a pull request comment, which lets a later run find the comment. It
 * contains only digests, so it reveals no names. Its format and the inputs of each digest must not
 * change, or existing comments would no longer be found.
 */
export interface Marker {
  /** Identifies the workflow, job and step, and what the step deploys. */
  step: string
  /** Identifies the cluster and namespace. `NO_TARGET` if the run failed before it connected. */
  target: string
  /** Identifies the workflow run and its attempt. */
  run: string
  /** Identifies the release of a deploy or a delete. It is on a second line, which older versions ignore. */
  release?: string
}

const NO_TARGET = 'none'
const MARKER_PATTERN =
  /^<!-- kube-rollout step=(\w+) target=(\w+) run=(\w+) -->(?:\r?\n<!-- release=(\w+) -->)?/

export function createMarker(
  settings: Pick<Settings, 'mode' | 'manifests' | 'namespace' | 'context' | 'release'>,
  target: Target | undefined,
  { env }: Pick<Host, 'env'>,
): Marker {
  const { mode, manifests, namespace, context, release } = settings
  // `@actions/github`'s context converts the run's id and attempt to numbers, which changes the digest.
  const job = [env.GITHUB_WORKFLOW, env.GITHUB_JOB, env.GITHUB_ACTION]
  return {
    step: digest(...job, mode, manifests, namespace, context, release),
    target: target ? digest(target.server, target.context, target.namespace) : NO_TARGET,
    run: digest(env.GITHUB_RUN_ID, env.GITHUB_RUN_ATTEMPT),
    release:
      release && ['deploy', 'delete'].includes(mode) ? digest(namespace, release) : undefined,
  }
}

export function formatMarker({ step, target, run, release }: Marker): string {
  const line = `<!-- kube-rollout step=${step} target=${target} run=${run} -->`
  return release ? `${line}\n<!-- release=${release} -->` : line
}

export function parseMarker(body = ''): Marker | undefined {
  const [, step, target = '', run = '', release] = MARKER_PATTERN.exec(body) ?? []
  return step ? { step, target, run, release } : undefined
}

/**
 * Finds the comments that a comment with `marker` may replace, best match first.
 *
 * A run that fails early has no target, so its comment may replace, or be replaced by, any comment
 * from the same step. The exception is a comment from the same workflow run, which belongs to
 * another job of a matrix. A delete replaces the comment of its release's deploy, whichever step made it.
 */
export function findReplaceableComments<Comment extends { body?: string }>(
  comments: Comment[],
  marker: Marker,
  isDelete = false,
): Comment[] {
  const marked = comments.flatMap((comment) => {
    const found = parseMarker(comment.body)
    const isMatch =
      isDelete && marker.release ? found?.release === marker.release : found?.step === marker.step
    return found && isMatch ? { ...found, comment } : []
  })
  return [
    ...marked.filter(({ target }) => target === marker.target),
    ...marked.filter(
      ({ target, run }) => run !== marker.run && [target, marker.target].includes(NO_TARGET),
    ),
  ].map(({ comment }) => comment)
}

function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16)
}
