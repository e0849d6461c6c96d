/** What a run does: the `mode` input, or the verb on the command line. */
export type Mode = 'deploy' | 'plan' | 'watch' | 'restart' | 'rollback'

/** How a deploy replaces a Deployment's pods: the `strategy` input. */
export type Strategy = 'rolling' | 'canary' | 'blue-green'

/** The overall result of a run: the `phase` output. */
export type Phase =
  'InProgress' | 'Completed' | 'PartiallyFailed' | 'Failed' | 'TimedOut' | 'Cancelled'

/** What a run did to one object: `action` in the `resources` output. */
export type Action =
  | 'Created'
  | 'Configured'
  | 'Unchanged'
  | 'Recreated'
  | 'Restarted'
  | 'Restored'
  | 'Pruned'
  | 'None'

/** The rollout state of one object: `state` in the `resources` output. */
export type State =
  'Ready' | 'Progressing' | 'Failed' | 'TimedOut' | 'Suspended' | 'Unverified' | 'Skipped'

/** The result of the automatic rollback: the `rollback` output. */
export type RollbackResult = 'None' | 'Succeeded' | 'Failed'
