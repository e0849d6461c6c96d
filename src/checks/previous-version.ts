// After a rollback, finds out whether the restored version passes the `http` checks.
import { formatList, pluralize } from '../model/text.js'
import { type HttpCheck, positionOfKey } from './core/check.js'
import type { Sample } from './core/sample.js'
import { sampleHttp } from './kinds/http.js'
import { describeSample } from './step/failure.js'
import type { SampleContext } from './targets/request.js'
import { type ResolvedCheck, toLiveTarget } from './targets/target.js'

const MAX_SAMPLES = 3
const PAUSE_MS = 1000

/**
 * Warns about each check that it fails, and returns a sentence for the rollback's result, or "". The
 * rollback has succeeded either way, because a check may be written for the new version only.
 */
export async function checkPreviousVersion(
  context: SampleContext,
  checks: readonly ResolvedCheck[],
): Promise<string> {
  const httpChecks = checks.filter((check) => check.kind === 'http')
  const samples = await Promise.all(httpChecks.map((check) => sampleUntilPass(context, check)))
  const failedNames = httpChecks.flatMap((check, index) => {
    const sample = samples[index]
    if (sample?.outcome !== 'fail') return []
    context.reporter.warning({
      position: positionOfKey(check),
      message: `the previous version fails check "${check.name}" too`,
      detail: describeSample(check, sample),
      next: 'unless the check fits only the new version, look for a cause outside this deploy, such as a database.',
    })
    return `"${check.name}"`
  })
  if (failedNames.length > 0) return `It fails ${formatList(failedNames, 3)} too.`
  const hasPassed = samples.length > 0 && samples.every((sample) => sample?.outcome === 'pass')
  return hasPassed ? `It passes ${pluralize(samples.length, 'http check')}.` : ''
}

async function sampleUntilPass(
  context: SampleContext,
  check: ResolvedCheck<HttpCheck>,
): Promise<Sample | undefined> {
  const { api, clock } = context
  const live = { ...check, target: toLiveTarget(check.target) }
  try {
    for (let turn = 0; ; turn++) {
      const sample = await sampleHttp(context, live, turn)
      if (sample.outcome === 'pass' || turn === MAX_SAMPLES - 1) return sample
      await clock.sleep(PAUSE_MS, api.signal)
    }
  } catch (error) {
    // A cancel or a timeout must not turn a finished rollback into a failed one.
    if (api.signal.aborted) return undefined
    throw error
  }
}
