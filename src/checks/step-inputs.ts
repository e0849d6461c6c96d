import type { Manifest } from '../model/manifest.js'
import type { Settings } from '../settings/settings.js'
import { prepareChecks, type PrepareContext, type PreparedChecks } from './prepare.js'
import { checkPreviousVersion } from './previous-version.js'
import type { SampleContext } from './targets/request.js'

/** What `check` steps need from the `checks` and `hold` inputs. */
export interface CheckInputs {
  checks?: PreparedChecks
  /** For a `check` step that does not set its own. */
  holdMs?: number
}

/** Call this before the first write. It throws if a check cannot work. */
export async function readCheckInputs(
  context: PrepareContext & { settings: Pick<Settings, 'checks' | 'hold' | 'mode' | 'strategy'> },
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
  context: SampleContext & CheckInputs,
  message: string,
): Promise<string> {
  const sentence = await checkPreviousVersion(context, context.checks?.checks ?? [])
  return sentence ? `${message} ${sentence}` : message
}
