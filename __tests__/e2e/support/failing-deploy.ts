// Makes a deploy fail without waiting for a broken pod: the proxy rejects the last stage's write.
import { FORBIDDEN, isWriteTo } from './proxy.js'
import type { ActionRun } from './run-types.js'
import { coreObject } from './sample-manifests.js'
import type { TestContext } from './test-context.js'

/** A ConfigMap named `last`, which is written only after every other object is ready. */
export const LAST_STAGE = coreObject('ConfigMap', 'last', {}, { 'kube-rollout/stage': '9' })

/** Deploys `manifest`, lets it become ready, calls `beforeFailure`, and then fails the deploy. */
export async function failingDeploy(
  t: TestContext,
  manifest: string,
  beforeFailure?: () => Promise<unknown>,
  inputs?: Record<string, string>,
): Promise<ActionRun> {
  const { kubeconfig } = await t.faultProxy(async (request) => {
    if (!isWriteTo('/last')(request)) return undefined
    await beforeFailure?.()
    return FORBIDDEN
  })
  return t.deploy(manifest + LAST_STAGE, inputs, { kubeconfig })
}
