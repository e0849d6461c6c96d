// One trial: deploy version 1, send requests, interrupt the deploy of version 2, and deploy again.
import { setTimeout as sleep } from 'node:timers/promises'
import { callApi } from '../lab.mjs'
import { seededRandom } from '../seeded-random.mjs'
import { WORK_CHECK } from '../traffic/checks.mjs'
import { STRATEGIES, withLiveApp } from '../traffic/live-app.mjs'
import { sendRequests } from '../traffic/requests.mjs'
import { deployAndInterrupt } from './interrupt.mjs'
import { findDifferences } from './leftovers.mjs'

const TRIAL_INPUTS = { hold: '1s', checks: `${WORK_CHECK}  interval: 1s` }
// The ConfigMap changes with the version, so that a candidate needs a copy of it.
const COLOURS = { 1: 'blue', 2: 'green', 3: 'red' }

const appAt = (version) => ({ version, colour: COLOURS[version] })

/** Lets the seed choose the rest of a trial. Without `how` and `write`, nothing is interrupted. */
export function planTrial(seed, { strategy, how, write }) {
  // All of a strategy's kills share a moment, so that they leave it in every state between writes.
  const killsComeFirst = seededRandom(seed, strategy).chance(0.5)
  const random = seededRandom(seed, strategy, how, write)
  return {
    strategy,
    how,
    write,
    moment: killsComeFirst === (how === 'kill') ? 'before' : 'after',
    nextVersion: random.pick(Object.keys(COLOURS)),
    isNextRolling: random.chance(0.5),
  }
}

export function describeTrial({ strategy, how, moment, write, nextVersion, isNextRolling }) {
  const interruption = write ? `${how} ${moment} "${write}"` : 'no interruption'
  const next = `version ${nextVersion} with ${isNextRolling ? 'rolling' : strategy}`
  return `${strategy}, ${interruption}, then ${next}`
}

/**
 * Runs a trial, and returns what went wrong in `mistakes`. `waitSeconds` is the time between the
 * interruption and the next deploy.
 */
export function runTrial(lab, trial, { waitSeconds = 3 } = {}) {
  const { via, inputs: strategyInputs } = STRATEGIES[trial.strategy]
  const inputs = { ...TRIAL_INPUTS, ...strategyInputs }

  return withLiveApp(lab, via, async (app) => {
    app.write(appAt('1'))
    const first = await app.start({}).done
    if (first.code !== 0) throw new Error(`The first deploy failed:\n${first.log}`)
    const requests = await sendRequests(lab, app.namespace, { via, perSecond: 5 })
    try {
      app.write(appAt('2'))
      const { run, writes } = await deployAndInterrupt(app, inputs, trial)
      const endedAt = performance.now()
      const wasInterrupted = writes.includes(trial.write)
      const mistakes = await judgeRun(app, requests, run, wasInterrupted ? trial.how : undefined)
      await sleep(waitSeconds * 1000)

      const objects = app.write(appAt(trial.nextVersion))
      const next = await app.start(trial.isNextRolling ? {} : inputs).done
      if (next.code !== 0) mistakes.push(`The next deploy ended with: ${next.outputs.status}`)
      mistakes.push(...(await findDifferences(lab, app.namespace, objects)))
      mistakes.push(...(await expectOnly(requests, trial.nextVersion, 'the next deploy')))

      await requests.stop()
      mistakes.push(...describeFailures(requests.failures(), endedAt))
      const requestCount = requests.answers.length
      return { trial, wasInterrupted, writes, requestCount, mistakes, logs: [run.log, next.log] }
    } finally {
      await requests.stop()
    }
  })
}

async function judgeRun({ lab, namespace }, requests, run, how) {
  if (how === 'kill') return []
  const { phase, status } = run.outputs
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments/web`
  const { spec } = await callApi(lab, 'GET', path)
  const isPromoted = spec.template.spec.containers[0].image.endsWith(':2')

  // A cancel during the last writes may come too late to stop anything.
  if (phase === 'Completed' && isPromoted) return []
  if (how !== 'cancel' || phase !== 'Cancelled') return [`The deploy ended with: ${status}`]
  return isPromoted ? [] : expectOnly(requests, '1', 'the cancel')
}

async function expectOnly(requests, version, cause) {
  if (await requests.settlesOn(version)) return []
  return [`Version ${version} does not answer every request after ${cause}`]
}

function describeFailures(failures, endedAt) {
  if (failures.length === 0) return []
  const times = failures.map(({ sentAt }) => (sentAt - endedAt) / 1000)
  const [from, to] = [Math.min(...times), Math.max(...times)].map((time) => time.toFixed(1))
  const kinds = new Set(failures.map(({ status, error = '' }) => `${status} ${error}`.trim()))
  return [
    `${failures.length} requests failed (${[...kinds].join(', ')}), ${from} to ${to} s after the run ended`,
  ]
}
