import { createHash } from 'node:crypto'
import type { Host } from '../model/host.js'
import type { Target } from '../events/event.js'
import type { Settings } from '../settings/settings.js'

/** The hidden first line by which a comment is found again. It has digests, and so no names. */
export interface Marker {
  /** The step of the workflow's job, and what it deploys. */
  step: string
  target: string
  run: string
}

const NO_TARGET = 'none'
const MARKER = /^<!-- kube-rollout step=(\w+) target=(\w+) run=(\w+) -->/

export function markerOf(settings: Settings, target: Target | undefined, { env }: Host): Marker {
  const { mode, manifests, namespace, context, release } = settings
  const job = [env.GITHUB_WORKFLOW, env.GITHUB_JOB, env.GITHUB_ACTION]
  return {
    step: digest(...job, mode, manifests, namespace, context, release),
    target: target ? digest(target.server, target.context, target.namespace) : NO_TARGET,
    run: digest(env.GITHUB_RUN_ID, env.GITHUB_RUN_ATTEMPT),
  }
}

export function formatMarker({ step, target, run }: Marker): string {
  return `<!-- kube-rollout step=${step} target=${target} run=${run} -->`
}

/**
 * The comments that `marker` may replace, best first. A run that fails early knows no target, so
 * it trades places with any of its step's: but not in one run, where they are legs of a matrix.
 */
export function replaceable<Comment extends { body?: string }>(
  comments: Comment[],
  marker: Marker,
): Comment[] {
  const marked = comments.flatMap((comment) => {
    const [, step, target, run] = MARKER.exec(comment.body ?? '') ?? []
    return step === marker.step ? { comment, target, run } : []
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
