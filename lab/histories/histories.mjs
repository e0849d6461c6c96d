// The differential test of field ownership. It builds random histories on the lab, deploys a file
// over each, and compares the result with the same file in a fresh namespace. See docs/testing.md.
import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { callApi } from '../lab.mjs'
import { createNamespace, deleteNamespace } from '../namespace.mjs'
import { until } from '../until.mjs'
import { createObject, readObjects } from './cluster.mjs'
import { generateHistory } from './generate.mjs'
import {
  changedFields,
  checkWarnings,
  compareWithFresh,
  findLostHandEdits,
  isJustified,
} from './invariant.mjs'
import { runKubeRollout } from './kube-rollout.mjs'
import { widgetDefinition, withoutNulls } from './manifests.mjs'
import { replay } from './replay.mjs'

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'

/**
 * Runs the histories with these `indexes` together, and returns a trial for each. A trial is the
 * history's state (see `replay`), with `before` and `fresh` objects and a list of `mistakes`.
 * `skippedSteps` are step numbers to leave out, to find the steps that a failure needs.
 */
export async function runHistories(lab, { seed, indexes, skippedSteps = [] }) {
  const namespace = `histories-${randomBytes(4).toString('hex')}`
  const group = `${namespace}.lab.test`
  const site = { lab, namespace, group, folder: mkdtempSync(join(lab.folder, `${namespace}-`)) }
  const freshSite = { ...site, namespace: `${namespace}-fresh` }
  const histories = indexes
    .map((index) => generateHistory(seed, index, group))
    .map((history) => ({
      ...history,
      steps: history.steps.filter((_, at) => !skippedSteps.includes(at + 1)),
    }))
  try {
    await Promise.all([
      createNamespace(lab, namespace),
      createNamespace(lab, freshSite.namespace),
      defineWidget(lab, group),
    ])
    const states = await replay(site, histories)
    const trials = await Promise.all(states.map((state) => startTrial(freshSite, state)))
    await deployAndCheck(site, trials)
    return trials
  } finally {
    await deleteNamespace(lab, namespace)
    await deleteNamespace(lab, freshSite.namespace)
    await callApi(lab, 'DELETE', `${DEFINITIONS}/widgets.${group}`)
    rmSync(site.folder, { recursive: true })
  }
}

async function defineWidget(lab, group) {
  await callApi(lab, 'POST', DEFINITIONS, widgetDefinition(group))
  const isServed = async () => {
    const { groups } = await callApi(lab, 'GET', '/apis')
    return groups.find(({ name }) => name === group)?.versions.length === 2
  }
  await until(isServed, { intervalMs: 100 })
}

async function startTrial(freshSite, { live, ...state }) {
  const { manifest, startsForced } = state.history
  const fresh = await createObject(freshSite, withoutNulls(manifest))
  return { ...state, before: live, fresh, isForced: startsForced, mistakes: [] }
}

async function deployAndCheck(site, trials) {
  const unforced = trials.filter(({ isForced }) => !isForced)
  await planAndDeploy(site, unforced, { force: false })
  for (const trial of trials) trial.isForced ||= trial.outcome.errors.length > 0
  const forced = trials.filter(({ isForced }) => isForced)
  await planAndDeploy(site, forced, { force: true })

  const deployed = trials.filter(({ outcome }) => outcome.errors.length === 0)
  const histories = trials.map(({ history }) => history)
  const objects = await readObjects(site, histories)
  for (const trial of deployed) checkDeploy(trial, objects.get(trial.history.name))

  const files = filesOf(deployed)
  const [plans, watches] = await Promise.all(
    ['plan', 'watch'].map((verb) => runKubeRollout(site, verb, files)),
  )
  const redeploys = await runKubeRollout(site, 'deploy', files)
  const finalObjects = await readObjects(site, histories)
  for (const trial of deployed) {
    const { name } = trial.history
    checkRepeat(trial, 'second plan', plans.get(name), 'Unchanged')
    checkRepeat(trial, 'watch', watches.get(name))
    checkRepeat(trial, 'second deploy', redeploys.get(name), 'Unchanged')
    const changes = changedFields(objects.get(name), finalObjects.get(name))
    addMistakes(
      trial,
      'second deploy',
      changes.map((field) => `changed ${field}`),
    )
  }
}

function filesOf(trials) {
  return new Map(
    trials.map(({ history: { name, manifest, autoscalerManifest } }) => [
      name,
      autoscalerManifest ? [manifest, autoscalerManifest] : [manifest],
    ]),
  )
}

async function planAndDeploy(site, trials, options) {
  const plans = await runKubeRollout(site, 'plan', filesOf(trials), options)
  const deploys = await runKubeRollout(site, 'deploy', filesOf(trials), options)
  const summarize = ({ errors, action }) => (errors.length > 0 ? 'rejected' : action)
  for (const trial of trials) {
    trial.plan = plans.get(trial.history.name)
    trial.outcome = deploys.get(trial.history.name)
    const wrongErrors = trial.outcome.errors.filter((error) => !isJustified(error, trial))
    addMistakes(trial, options.force ? 'forced deploy' : 'deploy', wrongErrors)
    const [planned, done] = [trial.plan, trial.outcome].map(summarize)
    if (planned !== done) addMistakes(trial, 'plan', [`wrong action: ${planned}, not ${done}`])
  }
}

function checkDeploy(trial, after) {
  const { mistakes, ...comparison } = compareWithFresh(trial, after)
  const { warnings, action } = trial.outcome
  const hiddenChanges = action === 'Unchanged' ? changedFields(trial.before, after) : []
  Object.assign(trial, comparison)
  addMistakes(trial, 'deploy', [
    ...mistakes,
    ...checkWarnings(trial, warnings),
    ...findLostHandEdits(trial, after, warnings),
    ...hiddenChanges.map((field) => `reported as Unchanged: ${field}`),
  ])
  addMistakes(trial, 'plan', checkWarnings(trial, trial.plan.warnings))
}

/** A run that follows the deploy must succeed, change nothing, and name the same differences. */
function checkRepeat(trial, run, outcome, expectedAction = outcome.action) {
  const { errors, warnings, action, hasUnexplainedChange } = outcome
  if (errors.length > 0) return addMistakes(trial, run, errors)
  addMistakes(trial, run, [
    ...checkWarnings(trial, warnings),
    ...(action === expectedAction ? [] : [`wrong action: ${action}, not ${expectedAction}`]),
    ...(hasUnexplainedChange ? ['reported `changed: true`'] : []),
  ])
}

function addMistakes(trial, run, mistakes) {
  trial.mistakes.push(...mistakes.map((text) => ({ run, text })))
}

/** Formats a trial with everything that is needed to understand it and to run it again. */
export function describeTrial(seed, { history, log, isForced, outcome, mistakes }) {
  const texts = [...new Set(mistakes.map(({ text }) => text))]
  const runsWith = (text) => mistakes.filter((one) => one.text === text).map(({ run }) => run)
  const file = [history.manifest, history.autoscalerManifest].filter(Boolean)
  const lines = [
    ...log.map((line, at) => `${at + 1}. ${line}`),
    `${isForced ? 'forced deploy' : 'deploy'} ${file.map((one) => JSON.stringify(one)).join(' ')}`,
    ...outcome.errors.map((error) => `error: ${error}`),
    ...outcome.warnings.map((warning) => `warning: ${warning}`),
    ...texts.map((text) => `WRONG (${runsWith(text).join(', ')}): ${text}`),
  ]
  const command = `npm run histories -- --seed ${seed} --only ${history.index}`
  return `${history.kind} ${history.name}: ${command}\n${lines.join('\n').replace(/^/gm, '  ')}`
}
