import type { ActionRun, Running } from './run-types.js'
import type { TestContext } from './test-context.js'

/** Waits until the run has printed `text`. Throws if the run ends without printing it. */
export async function waitForLog(
  t: TestContext,
  run: Running<ActionRun>,
  text: string,
): Promise<void> {
  const isLogged = (): boolean => run.log().includes(text)
  await t.until(() => isLogged() || run.child.exitCode !== null)
  if (!isLogged()) await run.done
  if (!isLogged()) throw new Error(`The run ended without printing "${text}".`)
}

/** Waits until the namespace has a Kubernetes event with this reason. */
export async function waitForEvent(t: TestContext, reason: string): Promise<void> {
  await t.until(() => t.kubectl(`get events --field-selector reason=${reason} -o name`))
}
