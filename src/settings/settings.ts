import type { Assignment } from '../model/assignment.js'
import type { Mode, Strategy } from '../model/outcome.js'
import type { Variable } from '../model/variable.js'

/** The inputs or flags of one run, validated and with defaults filled in. Durations are in ms. */
export interface Settings {
  mode: Mode
  manifests: string[]
  chart?: string
  chartVersion?: string
  values: string[]
  set: Assignment[]
  namespace?: string
  createNamespace: boolean
  overrideNamespace: boolean
  vars: Variable[]
  images: string[]
  keepImages: boolean
  imagePullSecrets: string[]
  kubeconfig?: string
  context?: string
  oidcAudience?: string
  strategy: Strategy
  /** The canary's shares of the traffic, in percent: rising, and each from 1 to 99. */
  steps: readonly number[]
  promote: 'auto' | 'manual'
  candidate?: string
  timeout: number
  progressDeadline: number
  failureGrace: number
  settle: number | 'auto'
  checks?: string
  hold?: number
  strict: boolean
  podLogs: boolean
  maxRetries: number
  retryBaseDelay: number
  retryMaxDelay: number
  retryTimeout: number
  rollback: 'on-failure' | 'on-failure-or-timeout' | 'never'
  forceConflicts: 'kubectl' | 'always' | 'never'
  release?: string
  takeOver?: 'helm'
  revision?: number
  prune: boolean
  comment: 'never' | 'on-failure' | 'always'
  token?: string
}

/** `mode: plan` with a `revision` previews a rollback instead of a deploy. */
export function isRollbackPlan({ mode, revision }: Pick<Settings, 'mode' | 'revision'>): boolean {
  return mode === 'plan' && revision !== undefined
}
