import type { NamedInput } from '../settings/inputs.js'
import { INPUT_FLAGS } from './flags.js'

interface VerbHelp {
  operands: string
  summary: string
  /** The flags that the verb uses. It also accepts the others, so that scripts can share one set of flags. */
  flags: readonly NamedInput[]
  examples: string[]
}

const onlyFlags = (...names: string[]): NamedInput[] =>
  INPUT_FLAGS.filter(({ name }) => names.includes(name))
const allFlagsExcept = (...names: string[]): NamedInput[] =>
  INPUT_FLAGS.filter(({ name }) => !names.includes(name))

const CHART_FLAGS = ['chart', 'chart-version', 'values', 'set']
const STRATEGY_FLAGS = ['strategy', 'steps', 'promote']
const WRITE_FLAGS = [
  ...STRATEGY_FLAGS,
  'candidate',
  'create-namespace',
  'force-conflicts',
  'rollback',
  'revision',
  'prune',
  'take-over',
]
const CONNECTION_FLAGS = [
  'kubeconfig',
  'context',
  'timeout',
  'max-retries',
  'retry-base-delay',
  'retry-max-delay',
  'retry-timeout',
]
const WATCH_FLAGS = ['progress-deadline', 'failure-grace', 'settle', 'strict', 'pod-logs']
const RELEASE_FLAGS = ['namespace', 'release', ...CONNECTION_FLAGS, ...WATCH_FLAGS]

export const VERBS = {
  deploy: {
    operands: 'MANIFESTS...',
    summary: 'Apply manifests, watch the rollout, and roll back if it fails',
    flags: allFlagsExcept('revision', 'candidate'),
    examples: [
      'kube-rollout deploy k8s/ -n shop --images ghcr.io/acme/web:9f2c1e',
      'kube-rollout deploy k8s/ -n shop --release shop --prune',
      'kube-rollout deploy --chart ./chart --values prod.yaml --release shop',
    ],
  },
  plan: {
    operands: 'MANIFESTS...',
    summary: 'Validate on the server and show what would change',
    flags: allFlagsExcept('candidate', 'rollback', ...WATCH_FLAGS),
    examples: [
      'kube-rollout plan k8s/ -n shop',
      'kube-rollout plan k8s/ -n shop --json | jq .changed',
      'kube-rollout plan -n shop --release shop --revision 41',
    ],
  },
  watch: {
    operands: 'MANIFESTS...',
    summary: 'Watch objects that are already applied, with a new deadline',
    flags: allFlagsExcept(...WRITE_FLAGS),
    examples: ['kube-rollout watch k8s/ -n shop --progress-deadline 20m'],
  },
  restart: {
    operands: 'MANIFESTS...',
    summary: 'Do a rolling restart of the workloads and watch them',
    flags: allFlagsExcept(...WRITE_FLAGS.filter((name) => name !== 'rollback')),
    examples: ['kube-rollout restart k8s/web.yaml -n shop'],
  },
  rollback: {
    operands: '--release NAME',
    summary: 'Roll back to an earlier revision of a release',
    flags: allFlagsExcept(
      ...STRATEGY_FLAGS,
      ...CHART_FLAGS,
      'candidate',
      'manifests',
      'vars',
      'images',
      'keep-images',
      'image-pull-secrets',
      'create-namespace',
      'override-namespace',
      'take-over',
    ),
    examples: [
      'kube-rollout rollback -n shop --release shop',
      'kube-rollout rollback -n shop --release shop --revision 41',
    ],
  },
  promote: {
    operands: '--release NAME',
    summary: 'Finish a canary or blue-green deploy that has paused',
    flags: onlyFlags(
      ...RELEASE_FLAGS,
      'candidate',
      'checks',
      'hold',
      'rollback',
      'force-conflicts',
      'prune',
    ),
    examples: ['kube-rollout promote -n shop --release shop --candidate 5d41402a'],
  },
  abort: {
    operands: '--release NAME',
    summary: 'Remove the candidate of a paused deploy (also: reject)',
    flags: onlyFlags(...RELEASE_FLAGS, 'candidate'),
    examples: ['kube-rollout abort -n shop --release shop'],
  },
  delete: {
    operands: '--release NAME',
    summary: 'Delete a release and its objects, except those that hold data',
    flags: onlyFlags(...RELEASE_FLAGS),
    examples: ['kube-rollout delete -n shop-pr-42 --release shop'],
  },
  history: {
    operands: '--release NAME',
    summary: 'List the revisions of a release, with their images',
    flags: onlyFlags('namespace', 'release', ...CONNECTION_FLAGS),
    examples: [
      'kube-rollout history -n shop --release shop',
      'kube-rollout history -n shop --release shop --json | jq .history',
    ],
  },
  render: {
    operands: 'MANIFESTS...',
    summary: 'Print the parsed objects, including Secrets (needs no cluster)',
    flags: onlyFlags(
      ...CHART_FLAGS,
      'release',
      'manifests',
      'namespace',
      'override-namespace',
      'vars',
      'images',
      'image-pull-secrets',
    ),
    examples: ['kube-rollout render k8s/ --images ghcr.io/acme/web:9f2c1e'],
  },
  status: {
    operands: 'FILES...',
    summary: 'Report the health of objects saved to files (needs no cluster)',
    flags: onlyFlags('manifests'),
    examples: ['kubectl get certificates -A -o yaml | kube-rollout status -'],
  },
} satisfies Record<string, VerbHelp>

export type Verb = keyof typeof VERBS

export function isVerb(word: string): word is Verb {
  return Object.hasOwn(VERBS, word)
}

/** Whether the verb needs no cluster. Such a verb prints its own output instead of a report. */
export function isOfflineVerb(verb?: Verb): verb is 'render' | 'status' {
  return verb === 'render' || verb === 'status'
}
