// The life of one release in the soak test: a series of steps, each of which the oracle judges.
import { asCreated, readObjects } from '../compare/read.mjs'
import { seededRandom } from '../seeded-random.mjs'
import { until } from '../until.mjs'
import { despiteRestarts } from './api-restarts.mjs'
import { createFaultPlan } from './fault-plan.mjs'
import { editByHand } from './foreign-edits.mjs'
import { NEW_RELEASE } from './oracle/history.mjs'
import { judgeStep } from './oracle/judge.mjs'
import { isRolledOut } from './oracle/objects.mjs'
import { runAction } from './run-action.mjs'
import { createSite, deleteSite } from './site.mjs'
import { planStep } from './steps.mjs'
import { createUsers } from './users.mjs'

/**
 * `plan.steps` has an entry for each step: its name, or `undefined` to let `plan.seed` choose.
 * Returns a result for each step. The release ends at its first violation, because the oracle no
 * longer knows what the cluster should hold.
 */
export async function runRelease(lab, plan, { features, outages = [], onStep }) {
  const site = await createSite(lab, plan)
  const users = createUsers(lab, site, outages)
  const results = []
  let history = NEW_RELEASE
  let versionCount = 0
  const context = { features, via: site.via, nextId: () => `v${++versionCount}` }
  try {
    for (const [index, name] of plan.steps.entries()) {
      const seed = `${plan.seed}.${index + 1}`
      const step = planStep({ ...context, ...seededRandom(seed), history }, name)
      const judged = await runStep(lab, site, history, { ...step, seed }, { features, outages })
      history = judged.history
      const traffic = await users.afterStep(step, judged)
      const violations = [...judged.violations, ...traffic.violations]
      results.push({ ...traffic, seed, site, name: step.name, runs: judged.runs, violations })
      onStep?.(results.at(-1))
      if (violations.length > 0) break
    }
    return results
  } finally {
    await users.stop()
    await deleteSite(lab, site)
  }
}

async function runStep(lab, site, history, { seed, commands, handEdit }, { features, outages }) {
  const withRoutes = site.via === 'gateway'
  const read = () => despiteRestarts(() => readObjects(lab, site.namespace, { withRoutes }))
  if (handEdit) {
    await editByHand(lab, site, handEdit)
    await until(async () => isRolledOut(await read()))
  }

  async function runCommand(command, index) {
    const run = await runAction(lab, site, command, createFaultPlan(`${seed}.${index}`, features))
    const metOutage = outages.some(({ from, to }) => from < run.endedAt && run.startedAt < to)
    return { ...run, metOutage }
  }

  const before = await read()
  const runs = await Promise.all(commands.map(runCommand))
  const judged = await judgeStep({
    site,
    history: handEdit ? { ...history, running: { ...history.running, ...handEdit } } : history,
    runs,
    before,
    after: await read(),
    asCreated: (files) => despiteRestarts(() => asCreated(lab, files)),
  })
  return { ...judged, runs }
}
