/** What a run does: the `mode` input, or the verb on the command line. */
export type Mode =
  'deploy' | 'plan' | 'watch' | 'restart' | 'rollback' | 'promote' | 'abort' | 'delete' | 'history'

/** How a deploy replaces a Deployment's pods: the `strategy` input. */
export type Strategy = 'rolling' | 'canary' | 'blue-green'

/** Whether the mode works from the release record alone, and reads no manifests. */
export function isReleaseOnlyMode(mode: Mode): boolean {
  return ['rollback', 'promote', 'abort', 'delete', 'history'].includes(mode)
}

/** The overall result of a run: the `phase` output. */
export type Phase =
  'InProgress' | 'Completed' | 'Paused' | 'PartiallyFailed' | 'Failed' | 'TimedOut' | 'Cancelled'

/** Whether a run that ends in this phase lets the workflow go on. */
export function isSuccessfulPhase(phase: Phase): boolean {
  return phase === 'Completed' || phase === 'Paused'
}

/** What a run did to one object: `action` in the `resources` output. */
export type Action =
  | 'Created'
  | 'Configured'
  | 'Unchanged'
  | 'Recreated'
  | 'Restarted'
  | 'Restored'
  | 'Pruned'
  | 'Deleted'
  | 'None'

/** Whether the action leaves no object, and so no rollout. */
export function isRemoval(action: Action): boolean {
  return action === 'Pruned' || action === 'Deleted'
}

/** The rollout state of one object: `state` in the `resources` output. */
export type State =
  'Ready' | 'Progressing' | 'Failed' | 'TimedOut' | 'Suspended' | 'Unverified' | 'Skipped'

/** The result of the automatic rollback: the `rollback` output. */
export type RollbackResult = 'None' | 'Succeeded' | 'Failed'
