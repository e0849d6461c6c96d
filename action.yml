name: kube-rollout
description: Deploy Kubernetes manifests, watch the rollout, say why it failed, and roll back.
branding:
  icon: upload-cloud
  color: blue

inputs:
  manifests:
    description: >-
      The manifest files, globs and folders to read. Folders are read recursively. A listed folder
      that contains a kustomization is built with Kustomize. One item per line. Required, except
      with `chart` or for a mode that needs only `release`.
  chart:
    description: >-
      A Helm chart to deploy: its folder, a `.tgz` file or an `oci://` reference. It needs
      `release`, and `helm` on `PATH`. `manifests` may be set too.
  chart-version:
    description: >-
      The version of an `oci://` chart. Default: the latest.
  values:
    description: Values files for `chart`. Later ones win. One item per line.
  set:
    description: >-
      Values for `chart`, as `KEY=VALUE`, which win over the files. A comma is part of the value.
      The values are hidden from all messages. One item per line.
  namespace:
    description: >-
      The namespace for objects that do not specify one. Default: the context's namespace, or else
      `default`.
  create-namespace:
    description: Create `namespace` if it does not exist.
    default: 'false'
  override-namespace:
    description: >-
      Put every namespaced object in `namespace`, whatever its file says. Bindings' ServiceAccount
      subjects move with them.
    default: 'false'
  mode:
    description: >-
      What to do. `plan` runs a server-side dry run and shows a diff. `watch` watches the rollout
      again with a new deadline. Neither changes the cluster. `restart` does a rolling restart of
      the workloads. `rollback` deploys an earlier revision of `release`. `promote` finishes a
      paused deploy, and `abort` (also spelled `reject`) removes its candidate. `delete` deletes
      `release` and its objects. `history` lists its revisions. One of: deploy, plan, watch,
      restart, rollback, promote, abort, delete, history.
    default: deploy
  vars:
    description: >-
      Variables that fill `${NAME}` in the values of the manifests: `NAME=value`, or `NAME` alone to
      read it from the environment. Other names are left as they are. One item per line.
  images:
    description: >-
      Images to set in every pod template: `repo:tag`, `repo@digest`, `old-repo=new-repo:tag` or
      `prefix/*:tag`. Without `*`, the whole repository name must match. An entry that matches no
      container is an error. One item per line.
  keep-images:
    description: A container that `images` does not name keeps its live tag, if its repository is unchanged.
    default: 'false'
  image-pull-secrets:
    description: Names of Secrets to add to the `imagePullSecrets` of every pod template. One item per line.
  kubeconfig:
    description: >-
      The path to a kubeconfig file, its contents (plain or base64-encoded), or `in-cluster`.
      Default: `$KUBECONFIG`, or else `~/.kube/config`.
  context:
    description: 'The kubeconfig context to use. Default: the current context.'
  oidc-audience:
    description: >-
      Authenticate to the cluster with the job's OIDC token, issued for this audience. The job
      needs the `id-token: write` permission.
  strategy:
    description: >-
      How a changed Deployment is released. `rolling` (also spelled `basic`) updates it in place.
      `canary` and `blue-green` first run the new version beside it, as a candidate, and require
      `release`. One of: rolling, canary, blue-green.
    default: rolling
  steps:
    description: >-
      The canary's shares of the traffic, in rising order, separated by commas or lines. Promotion
      follows the last one, so a final `100%` may be left out.
    default: 10%, 50%
  promote:
    description: >-
      With `manual`, a canary or blue-green deploy stops after its last step, as `Paused`. A later
      run finishes it with `mode: promote`, or removes the candidate with `mode: abort`. One of:
      auto, manual.
    default: auto
  candidate:
    description: >-
      For `mode: promote` and `mode: abort`: the `candidate` output of the run that paused. If
      another candidate is live, the run fails as `Superseded`, and changes nothing.
  timeout:
    description: >-
      The time limit for the whole deploy. A rollback gets its own time limit of the same length.
    default: 1h
  progress-deadline:
    description: >-
      How long an object may go without making progress. `progressDeadlineSeconds` in the manifest
      overrides this, and the `kube-rollout/progress-deadline` annotation overrides both. A running
      Job has no deadline unless the annotation sets one.
    default: 10m
  failure-grace:
    description: >-
      How long a problem that may resolve itself, such as a missing Secret, can last before it
      counts as a permanent failure.
    default: 30s
  settle:
    description: >-
      How long new pods must stay ready before the rollout counts as successful. `auto` means 5s
      if any container lacks a readiness probe and there is no `minReadySeconds`. A container that a
      probe has killed must also outlast that probe.
    default: auto
  checks:
    description: >-
      A YAML list of `http`, `prometheus` and `run` checks that the new version must pass, or the
      path of a file that holds one.
  hold:
    description: >-
      How long the new pods and the checks are watched at each step. Default: `0s` for a rolling
      deploy, or else `1m`.
  strict:
    description: >-
      Treat a `Suspended` or `Unverified` object as an error, unless it has `kube-rollout/wait:
      "false"`. This error does not trigger a rollback.
    default: 'false'
  pod-logs:
    description: >-
      Show a Job's log as it runs, and the last lines of a failed container's log. Logs never appear in pull request comments
      or outputs.
    default: 'true'
  max-retries:
    description: The maximum number of retries for one request. Each attempt times out after 35s.
    default: '20'
  retry-base-delay:
    description: >-
      The base delay for exponential backoff. The first retry waits between one and two times this
      long, and the delay doubles with each retry.
    default: 100ms
  retry-max-delay:
    description: The maximum delay between retries.
    default: 30s
  retry-timeout:
    description: How long to keep retrying one request, counted from its first error.
    default: 5m
  rollback:
    description: >-
      When to automatically restore the objects that this run changed. A failure means a permanent
      error, or a write that ran out of retries. One of: on-failure, on-failure-or-timeout, never.
    default: on-failure
  force-conflicts:
    description: >-
      When to take ownership of fields that another field manager owns. `kubectl` takes over only
      fields that were written with kubectl, and logs a warning. `always` also takes over all fields
      of other deploy tools, such as Helm. One of: kubectl, always, never.
    default: kubectl
  release:
    description: >-
      A name for this set of manifests. Setting it stores a release record in the cluster, which
      pruning and rolling back to a revision require.
  take-over:
    description: >-
      Take over the live Helm release that has the name `release`, in `namespace`. Its record is
      retired once the deploy is `Completed`. One of: helm.
  revision:
    description: >-
      The revision of `release` to roll back to. With `mode: plan`, that rollback is only previewed.
      Default: the last good revision before the version that is live.
  prune:
    description: >-
      Delete objects of `release` that have been removed from the manifests. Happens only after a
      `Completed` deploy with no `Suspended` object. A rollback also deletes what its run created.
    default: 'false'
  comment:
    description: >-
      When to post the result as a pull request comment. Later runs update the same comment. The
      job needs the `pull-requests: write` permission. One of: never, on-failure, always.
    default: never
  token:
    description: The GitHub token used for `comment`.
    default: ${{ github.token }}

outputs:
  phase:
    description: >-
      `Completed`, `Paused`, `PartiallyFailed`, `Failed`, `TimedOut` or `Cancelled`. It is `InProgress`
      only if the step was killed.
  status:
    description: >-
      A one-line summary for people to read, such as `Completed (2 warnings)` or `Failed (1 error,
      1 warning), rolled back`.
  warning-count:
    description: The number of warnings in the run's log. Warnings never change the phase.
  error-count:
    description: >-
      The number of errors in the run's log. Each object that failed or timed out counts as one.
  failure-reason:
    description: >-
      A code for the first root cause, such as `ImagePullFailed`. Empty when the phase is
      `Completed` or `Paused`.
  failure-message:
    description: One line that names the failed object, the cause, and where the cause was observed.
  rollback:
    description: >-
      The result of the automatic rollback: `None`, `Succeeded` or `Failed`.
  changed:
    description: >-
      `true` if any object was created, changed or pruned. In a plan, `true` if any would be.
  revision:
    description: The number of the live revision, when `release` is set.
  candidate:
    description: The id of the candidate when the phase is `Paused`, for the `candidate` input.
  retry-count:
    description: The number of retries that the run made.
  duration:
    description: How long the run took, in seconds.
  resources:
    description: >-
      A compact JSON array of `{apiVersion, kind, namespace, name, action, state, message}`. Its
      size is limited.
  checks:
    description: >-
      A compact JSON array of `{name, result, passed, failed, unknown, value}`, with one entry for
      each check that was reached.
  url:
    description: The address of the first Ingress or load balancer, for use as `environment.url`.
  report-file:
    description: The absolute path of the full report, a JSON file with a `version` field.
  log-file:
    description: The absolute path of the run's log, a JSON Lines file with a level on each entry.

runs:
  using: node24
  main: dist/index.js
  # In a container job, a cancelled step gets no signal, so this step stops it.
  post: dist/post.js
  post-if: cancelled() || failure()
