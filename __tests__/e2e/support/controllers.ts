// Plays the controllers that the lab does not have, by writing under their field managers' names.
import type { TestContext } from './test-context.js'

/** Sends a merge patch, or a JSON patch if `patch` is a list. */
export function patchAs(
  t: TestContext,
  manager: string,
  target: string,
  patch: object,
  ...flags: string[]
) {
  const type = Array.isArray(patch) ? 'json' : 'merge'
  const args = ['patch', target, `--field-manager=${manager}`, `--type=${type}`, ...flags]
  return t.kubectl([...args, '-p', JSON.stringify(patch)])
}

export function scaleAs(t: TestContext, manager: string, replicas: number) {
  return patchAs(t, manager, 'deployment/web', { spec: { replicas } }, '--subresource=scale')
}
