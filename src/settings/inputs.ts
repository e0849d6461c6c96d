import { assignment } from './chart.js'
import * as formats from './formats.js'
import type { Settings } from './settings.js'
import { DEFAULT_STEPS, trafficShares } from './progressive.js'
import { variable } from './variables.js'

/** The definition of one action input, which is also a command-line flag. */
interface Input<Value = unknown> {
  /** The format of the value or, for a list, of each item. */
  format: formats.ValueFormat<Value>
  list?: true
  /** The default value, written as a user would write it. */
  default?: string
  /** Describes the default in words, for an input whose default is not a fixed value. */
  defaultDescription?: string
  /** The command-line tool has no flag for this input. */
  actionOnly?: true
  description: string
}

/**
 * Makes the compiler check the table against `Settings`: a setting that is not optional must be a
 * list or have a default.
 */
type InputTable = {
  [Key in keyof Settings]-?: Settings[Key] extends (infer Item)[]
    ? Input<Item> & { list: true }
    : Input<Settings[Key]> & (undefined extends Settings[Key] ? unknown : { default: string })
}

const INPUT_TABLE: InputTable = {
  manifests: {
    format: formats.singleLine('PATH'),
    list: true,
    defaultDescription: 'required, except with `chart` or for a mode that needs only `release`',
    description:
      'The manifest files, globs and folders to read. Folders are read recursively. A listed folder that contains a kustomization is built with Kustomize.',
  },
  chart: {
    format: formats.singleLine('CHART'),
    description:
      'A Helm chart to deploy: its folder, a `.tgz` file or an `oci://` reference. It needs `release`, and `helm` on `PATH`. `manifests` may be set too.',
  },
  chartVersion: {
    format: formats.singleLine('VERSION'),
    defaultDescription: 'the latest',
    description: 'The version of an `oci://` chart.',
  },
  values: {
    format: formats.singleLine('PATH'),
    list: true,
    description: 'Values files for `chart`. Later ones win.',
  },
  set: {
    format: assignment,
    list: true,
    description:
      'Values for `chart`, as `KEY=VALUE`, which win over the files. A comma is part of the value. The values are hidden from all messages.',
  },
  namespace: {
    format: formats.dnsLabel(63),
    defaultDescription: "the context's namespace, or else `default`",
    description: 'The namespace for objects that do not specify one.',
  },
  createNamespace: {
    format: formats.boolean,
    default: 'false',
    description: 'Create `namespace` if it does not exist.',
  },
  overrideNamespace: {
    format: formats.boolean,
    default: 'false',
    description:
      "Put every namespaced object in `namespace`, whatever its file says. Bindings' ServiceAccount subjects move with them.",
  },
  mode: {
    format: formats.withAliases(
      formats.oneOf(
        'deploy',
        'plan',
        'watch',
        'restart',
        'rollback',
        'promote',
        'abort',
        'delete',
        'history',
      ),
      { reject: 'abort' },
    ),
    default: 'deploy',
    actionOnly: true,
    description:
      'What to do. `plan` runs a server-side dry run and shows a diff. `watch` watches the rollout again with a new deadline. Neither changes the cluster. `restart` does a rolling restart of the workloads. `rollback` deploys an earlier revision of `release`. `promote` finishes a paused deploy, and `abort` (also spelled `reject`) removes its candidate. `delete` deletes `release` and its objects. `history` lists its revisions.',
  },
  vars: {
    format: variable,
    list: true,
    description:
      'Variables that fill `${NAME}` in the values of the manifests: `NAME=value`, or `NAME` alone to read it from the environment. Other names are left as they are.',
  },
  images: {
    format: formats.singleLine('IMAGE'),
    list: true,
    description:
      'Images to set in every pod template: `repo:tag`, `repo@digest`, `old-repo=new-repo:tag` or `prefix/*:tag`. Without `*`, the whole repository name must match. An entry that matches no container is an error.',
  },
  keepImages: {
    format: formats.boolean,
    default: 'false',
    description:
      'A container that `images` does not name keeps its live tag, if its repository is unchanged.',
  },
  imagePullSecrets: {
    format: formats.secretName,
    list: true,
    description: 'Names of Secrets to add to the `imagePullSecrets` of every pod template.',
  },
  kubeconfig: {
    format: formats.anyText('KUBECONFIG'),
    defaultDescription: '`$KUBECONFIG`, or else `~/.kube/config`',
    description:
      'The path to a kubeconfig file, its contents (plain or base64-encoded), or `in-cluster`.',
  },
  context: {
    format: formats.singleLine('NAME'),
    defaultDescription: 'the current context',
    description: 'The kubeconfig context to use.',
  },
  oidcAudience: {
    format: formats.singleLine('AUDIENCE'),
    actionOnly: true,
    description:
      "Authenticate to the cluster with the job's OIDC token, issued for this audience. The job needs the `id-token: write` permission.",
  },
  strategy: {
    format: formats.withAliases(formats.oneOf('rolling', 'canary', 'blue-green'), {
      basic: 'rolling',
    }),
    default: 'rolling',
    description:
      'How a changed Deployment is released. `rolling` (also spelled `basic`) updates it in place. `canary` and `blue-green` first run the new version beside it, as a candidate, and require `release`.',
  },
  steps: {
    format: trafficShares,
    default: DEFAULT_STEPS,
    description:
      "The canary's shares of the traffic, in rising order, separated by commas or lines. Promotion follows the last one, so a final `100%` may be left out.",
  },
  promote: {
    format: formats.oneOf('auto', 'manual'),
    default: 'auto',
    description:
      'With `manual`, a canary or blue-green deploy stops after its last step, as `Paused`. A later run finishes it with `mode: promote`, or removes the candidate with `mode: abort`.',
  },
  candidate: {
    format: formats.singleLine('ID'),
    description:
      'For `mode: promote` and `mode: abort`: the `candidate` output of the run that paused. If another candidate is live, the run fails as `Superseded`, and changes nothing.',
  },
  timeout: {
    format: formats.positiveDuration,
    default: '1h',
    description:
      'The time limit for the whole deploy. A rollback gets its own time limit of the same length.',
  },
  progressDeadline: {
    format: formats.positiveDuration,
    default: '10m',
    description:
      'How long an object may go without making progress. `progressDeadlineSeconds` in the manifest overrides this, and the `kube-rollout/progress-deadline` annotation overrides both. A running Job has no deadline unless the annotation sets one.',
  },
  failureGrace: {
    format: formats.duration,
    default: '30s',
    description:
      'How long a problem that may resolve itself, such as a missing Secret, can last before it counts as a permanent failure.',
  },
  settle: {
    format: formats.durationOrAuto,
    default: 'auto',
    description:
      'How long new pods must stay ready before the rollout counts as successful. `auto` means 5s if any container lacks a readiness probe and there is no `minReadySeconds`. A container that a probe has killed must also outlast that probe.',
  },
  checks: {
    format: formats.anyText('CHECKS'),
    description:
      'A YAML list of `http`, `prometheus` and `run` checks that the new version must pass, or the path of a file that holds one.',
  },
  hold: {
    format: formats.duration,
    defaultDescription: '`0s` for a rolling deploy, or else `1m`',
    description: 'How long the new pods and the checks are watched at each step.',
  },
  strict: {
    format: formats.boolean,
    default: 'false',
    description:
      'Treat a `Suspended` or `Unverified` object as an error, unless it has `kube-rollout/wait: "false"`. This error does not trigger a rollback.',
  },
  podLogs: {
    format: formats.boolean,
    default: 'true',
    description:
      "Show a Job's log as it runs, and the last lines of a failed container's log. Logs never appear in pull request comments or outputs.",
  },
  maxRetries: {
    format: formats.wholeNumber(0),
    default: '20',
    description: 'The maximum number of retries for one request. Each attempt times out after 35s.',
  },
  retryBaseDelay: {
    format: formats.positiveDuration,
    default: '100ms',
    description:
      'The base delay for exponential backoff. The first retry waits between one and two times this long, and the delay doubles with each retry.',
  },
  retryMaxDelay: {
    format: formats.positiveDuration,
    default: '30s',
    description: 'The maximum delay between retries.',
  },
  retryTimeout: {
    format: formats.positiveDuration,
    default: '5m',
    description: 'How long to keep retrying one request, counted from its first error.',
  },
  rollback: {
    format: formats.oneOf('on-failure', 'on-failure-or-timeout', 'never'),
    default: 'on-failure',
    description:
      'When to automatically restore the objects that this run changed. A failure means a permanent error, or a write that ran out of retries.',
  },
  forceConflicts: {
    format: formats.oneOf('kubectl', 'always', 'never'),
    default: 'kubectl',
    description:
      'When to take ownership of fields that another field manager owns. `kubectl` takes over only fields that were written with kubectl, and logs a warning. `always` also takes over all fields of other deploy tools, such as Helm.',
  },
  release: {
    // Leaves room for a prefix and a suffix in the name of the release record.
    // Helm has the same limit.
    format: formats.dnsLabel(53),
    description:
      'A name for this set of manifests. Setting it stores a release record in the cluster, which pruning and rolling back to a revision require.',
  },
  takeOver: {
    format: formats.oneOf('helm'),
    description:
      'Take over the live Helm release that has the name `release`, in `namespace`. Its record is retired once the deploy is `Completed`.',
  },
  revision: {
    format: formats.wholeNumber(1),
    defaultDescription: 'the last good revision before the version that is live',
    description:
      'The revision of `release` to roll back to. With `mode: plan`, that rollback is only previewed.',
  },
  prune: {
    format: formats.boolean,
    default: 'false',
    description:
      'Delete objects of `release` that have been removed from the manifests. Happens only after a `Completed` deploy with no `Suspended` object. A rollback also deletes what its run created.',
  },
  comment: {
    format: formats.oneOf('never', 'on-failure', 'always'),
    default: 'never',
    actionOnly: true,
    description:
      'When to post the result as a pull request comment. Later runs update the same comment. The job needs the `pull-requests: write` permission.',
  },
  token: {
    format: formats.anyText('TOKEN'),
    defaultDescription: '`github.token`',
    actionOnly: true,
    description: 'The GitHub token used for `comment`.',
  },
}

export interface NamedInput extends Input {
  /** The kebab-case name that action.yml and the command-line flag use. */
  name: string
  key: keyof Settings
}

/** Every input. The parser, the flags, action.yml and docs/reference.md all follow this list. */
export const INPUTS: readonly NamedInput[] = Object.entries(INPUT_TABLE).map(([key, input]) => ({
  ...input,
  name: key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
  key: key as keyof Settings,
}))
