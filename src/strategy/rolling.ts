import { hooksOf, membersAfterPreHooks } from '../plan/hooks.js'
import { type Change, idsOf, isNewNamespace, type Plan } from '../plan/plan.js'
import { firstSection, postHookSteps, preHookSteps } from './hooks.js'
import { finalWaitStep, stagedApplySteps } from './stages.js'
import type { Step } from './step.js'

export interface DeployOptions {
  /** The namespace of the release record. Missing if the run has no release. */
  releaseNamespace?: string
}

/** Turns a plan into steps, without any I/O. */
export type DeployStrategy = (plan: Plan, options: DeployOptions) => Step[]

/** The default strategy: applies every object in place, and lets each controller roll out its own pods. */
export const rollingStrategy: DeployStrategy = (plan, options) => {
  const changes = Object.values(plan.changes)
  const namespace = newReleaseNamespaceOf(plan, options)
  const steps: Step[] = [firstSection(plan)]
  if (namespace) steps.push({ type: 'apply', changes: [namespace] })
  if (options.releaseNamespace) steps.push({ type: 'begin-revision', changes })
  return [
    ...steps,
    ...preHookSteps(plan, namespace ? [namespace] : []),
    ...stagedApplySteps(membersAfterPreHooks(plan).filter(({ id }) => id !== namespace?.id)),
    finalWaitStep([...changes, ...hooksOf(plan, 'pre')]),
    ...postHookSteps(plan),
    { type: 'check', ids: idsOf(changes) },
    { type: 'confirm', ids: idsOf(changes) },
  ]
}

/** The record is written before any object, except for the namespace that it is stored in. */
export function newReleaseNamespaceOf(plan: Plan, options: DeployOptions): Change | undefined {
  return Object.values(plan.changes).find(
    (change) => isNewNamespace(change) && change.ref.name === options.releaseNamespace,
  )
}
