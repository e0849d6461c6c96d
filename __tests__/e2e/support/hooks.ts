// Builds Helm hooks. A hook Job appends a word to a file, so that a test can tell what ran, in order.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { job, jsonDocument, shell } from './manifests.js'
import type { TestContext } from './test-context.js'

interface HookOptions {
  policy?: string
  /** Runs after the Job has logged its name, and decides whether it succeeds. */
  script?: string
  /** What the Job logs instead of its name. */
  logs?: string
}

export function hookAnnotations(events: string, policy?: string): Record<string, string> {
  return { 'helm.sh/hook': events, ...(policy && { 'helm.sh/hook-delete-policy': policy }) }
}

export function hookJob(t: TestContext, name: string, events: string, options: HookOptions = {}) {
  const { policy, script = 'true', logs = name } = options
  return job({
    name,
    // Its own deadline lets a test set a short one for the other objects.
    annotations: { ...hookAnnotations(events, policy), 'kube-rollout/progress-deadline': '1m' },
    spec: 'backoffLimit: 0',
    ...t.gated(shell(`echo ${logs} >> /gate/hooks; ${script}`)),
  })
}

/** A hook of a core kind, written like `Secret/db`. */
export function hookObject(kindAndName: string, events: string, fields = {}, policy?: string) {
  const [kind, name] = kindAndName.split('/')
  const metadata = { name, annotations: hookAnnotations(events, policy) }
  return jsonDocument({ apiVersion: 'v1', kind, metadata, ...fields })
}

/** What the hook Jobs have logged so far. */
export function hooksRun(t: TestContext): string[] {
  const file = join(t.gateFolder, 'hooks')
  return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []
}
