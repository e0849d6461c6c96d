import { checkPreviousVersion } from '../checks/previous-version.js'
import { prepareChecks } from '../checks/prepare.js'
import type { ExecutorContext } from '../executor/context.js'
import type { Manifest } from '../model/manifest.js'
import type { RunContext } from './context.js'

/** What `check` steps need from the `checks` and `hold` inputs. */
export type CheckInputs = Pick<ExecutorContext, 'checks' | 'holdMs'>

/** Call this before the first write. It throws if a check cannot work. */
export async function readCheckInputs(
  context: RunContext,
  manifests: readonly Manifest[],
): Promise<CheckInputs> {
  const { checks: input, hold: holdMs, mode, strategy } = context.settings
  if (input === undefined) return { holdMs }
  // A candidate is compared with the stable pods while both run, and not again at promotion.
  const updatesInPlace =
    mode === 'restart' || mode === 'rollback' || (mode === 'deploy' && strategy === 'rolling')
  return { holdMs, checks: await prepareChecks(context, input, { manifests, updatesInPlace }) }
}

/** Adds to the message of a successful rollback whether the version that is live again passes the checks. */
export async function withPreviousVersionChecked(
  context: RunContext & CheckInputs,
  message: string,
): Promise<string> {
  const sentence = await checkPreviousVersion(context, context.checks?.checks ?? [])
  return sentence ? `${message} ${sentence}` : message
}
