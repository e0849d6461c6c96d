// The soak test's oracle. It knows the product only from the manual, and shares no code with src/.
import { appObjects } from '../app.mjs'
import { withAnnotation } from '../foreign-edits.mjs'
import { PASSWORD_CORE, PASSWORD_STEM } from '../password.mjs'
import { compareWithFiles, findLosses, findReleaseLeftovers, findWrongEffects } from './cluster.mjs'
import { findLeaks, placesInCluster, placesOfRun } from './leaks.mjs'
import { generatedTokenIn, recordIn } from './objects.mjs'
import { judgeRuns } from './verdict.mjs'

/**
 * Judges one step by its `runs`, and by the namespace's objects `before` and `after` it. `asCreated`
 * adds the API server's defaults to manifests. Returns the `violations`, and the new `history`.
 */
export async function judgeStep({ site, history, runs, before, after, asCreated }) {
  const token = generatedTokenIn(after)
  const secrets = [PASSWORD_STEM, PASSWORD_CORE, ...(token ? [atob(token)] : [])]
  const places = [...runs.map(placesOfRun), placesInCluster(after)]
  const { violations, outcomes } = judgeRuns(history, runs, recordIn(after)?.live)
  violations.push(...places.flatMap((each) => findLeaks(each, secrets)))
  violations.push(...findLosses(before, after))
  if (!outcomes) return { violations, history }

  const next = outcomes.at(-1).history
  if (next.running) {
    const files = appObjects(site, next.running).map((one) => withAnnotation(one, next.annotation))
    violations.push(...compareWithFiles(next, after, await asCreated(files)))
  }
  if (runs.length === 1) violations.push(...findWrongEffects(outcomes[0], before, after))
  violations.push(...findReleaseLeftovers(next, after, runs))
  return { violations, history: next }
}
