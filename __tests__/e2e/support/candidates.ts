// For tests of canary and blue-green deploys that pause, or that are cleaned up after.
import { expect } from '@jest/globals'
import { configMap } from './manifests.js'
import { RELEASE } from './release.js'
import type { RunOptions, Variables } from './run-types.js'
import { app, service } from './sample-manifests.js'
import type { TestContext } from './test-context.js'

export const QUICK_CANARY = { ...RELEASE, strategy: 'canary', steps: '50%', hold: '0s' }
export const QUICK_BLUE_GREEN = { ...RELEASE, strategy: 'blue-green', hold: '0s' }

/** A ConfigMap, a Service and a Deployment on the virtual node. Both image and config have the version. */
export function versionedApp(version: number): string {
  const container = 'envFrom: [{configMapRef: {name: settings}}]'
  return configMap({ version: String(version) }) + service() + app(version, { container })
}

/** Deploys with `promote: manual`, and returns the run, which has paused. */
export async function pauseDeploy(
  t: TestContext,
  manifest: string,
  inputs: Variables = QUICK_CANARY,
  options?: RunOptions,
) {
  const run = await t.given(manifest, { ...inputs, promote: 'manual' }, options)
  expect(run.outputs.phase).toBe('Paused')
  return run
}

/** Every object that has the candidates' id in its name, such as `Deployment`, by kind. */
export async function kindsNamedAfter(t: TestContext, id: string): Promise<string[]> {
  const { items } = await t.get('deployments,services,configmaps,secrets,jobs')
  return (items as { kind: string; metadata: { name: string } }[])
    .filter(({ metadata }) => metadata.name.includes(id))
    .map(({ kind }) => kind)
    .sort()
}
