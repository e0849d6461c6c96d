/** Every output of the action, with its description. */
export const OUTPUTS = {
  phase:
    '`Completed`, `Paused`, `PartiallyFailed`, `Failed`, `TimedOut` or `Cancelled`. It is `InProgress` only if the step was killed.',
  status:
    'A one-line summary for people to read, such as `Completed (2 warnings)` or `Failed (1 error, 1 warning), rolled back`.',
  'warning-count': "The number of warnings in the run's log. Warnings never change the phase.",
  'error-count':
    "The number of errors in the run's log. Each object that failed or timed out counts as one.",
  'failure-reason':
    'A code for the first root cause, such as `ImagePullFailed`. Empty when the phase is `Completed` or `Paused`.',
  'failure-message':
    'One line that names the failed object, the cause, and where the cause was observed.',
  rollback: 'The result of the automatic rollback: `None`, `Succeeded` or `Failed`.',
  changed:
    '`true` if any object was created, changed or pruned. In a plan, `true` if any would be.',
  revision: 'The number of the live revision, when `release` is set.',
  candidate: 'The id of the candidate when the phase is `Paused`, for the `candidate` input.',
  'retry-count': 'The number of retries that the run made.',
  duration: 'How long the run took, in seconds.',
  resources:
    'A compact JSON array of `{apiVersion, kind, namespace, name, action, state, message}`. Its size is limited.',
  checks:
    'A compact JSON array of `{name, result, passed, failed, unknown, value}`, with one entry for each check that was reached.',
  url: 'The address of the first Ingress or load balancer, for use as `environment.url`.',
  'report-file': 'The absolute path of the full report, a JSON file with a `version` field.',
  'log-file': "The absolute path of the run's log, a JSON Lines file with a level on each entry.",
}

export type OutputName = keyof typeof OUTPUTS
