import { type Change, idsOf, type ObjectSnapshot } from '../plan/plan.js'
import { finalWaitStep, stagedApplySteps } from './stages.js'
import type { Step } from './step.js'

/** For `mode: restart`: replaces the pods of the workloads, stage by stage. */
export function restartStrategy(workloads: readonly ObjectSnapshot[]): Step[] {
  const changes = workloads.map((workload): Change => ({
    ...workload,
    desired: workload.manifest.object,
    action: 'Restarted',
    needsWrite: true,
    warnings: [],
  }))
  return [
    { type: 'section', title: 'Restarting' },
    ...stagedApplySteps(changes),
    finalWaitStep(changes),
    { type: 'check', ids: idsOf(changes) },
  ]
}
