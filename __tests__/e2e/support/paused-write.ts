import type { ProxiedRequest } from './proxy.js'
import type { TestContext } from './test-context.js'

/**
 * Starts a proxy that pauses the `nth` matching write until `resume` is called. `paused` resolves
 * once that write has reached the proxy.
 */
export async function pauseWrite(
  t: TestContext,
  matches: (request: ProxiedRequest) => boolean,
  nth = 1,
) {
  let seen = 0
  let resumed = false
  const { kubeconfig } = await t.faultProxy(async (request) => {
    if (!request.isWrite || !matches(request) || ++seen !== nth) return undefined
    return t
      .until(() => resumed)
      .then(
        () => undefined,
        () => 'reset' as const,
      )
  })
  return { kubeconfig, paused: () => t.until(() => seen >= nth), resume: () => (resumed = true) }
}
