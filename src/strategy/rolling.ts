import { idsOf, isNewNamespace, type Plan } from '../plan/plan.js'
import { finalWaitStep, stagedApplySteps } from './stages.js'
import type { Step } from './step.js'

export interface DeployOptions {
  /** The namespace of the release record. Missing if the run has no release. */
  releaseNamespace?: string
}

/** Turns a plan into steps, without any I/O. */
export type DeployStrategy = (plan: Plan, options: DeployOptions) => Step[]

/** The default strategy: applies every object in place, and lets each controller roll out its own pods. */
export const rollingStrategy: DeployStrategy = (plan, { releaseNamespace }) => {
  const changes = Object.values(plan.changes)
  // The record is written before any object, except for the namespace that it is stored in.
  const namespace = changes.find(
    (change) => isNewNamespace(change) && change.ref.name === releaseNamespace,
  )

  const steps: Step[] = [{ type: 'section', title: 'Applying' }]
  if (namespace) steps.push({ type: 'apply', changes: [namespace] })
  if (releaseNamespace) steps.push({ type: 'begin-revision', changes })
  return [
    ...steps,
    ...stagedApplySteps(changes.filter(({ id }) => id !== namespace?.id)),
    finalWaitStep(changes),
    { type: 'confirm', ids: idsOf(changes) },
  ]
}
