// Folds the events of a canary or blue-green deploy into its steps.
import type { StepResult } from '../model/candidate-result.js'
import type { TimedEvent } from './event.js'

/** Updates `steps` in place. Those of any other deploy stay empty. */
export function addToSteps(steps: StepResult[], event: TimedEvent): void {
  const current = steps.at(-1)
  const end = (result: StepResult['result']): void => {
    if (current && current.end === undefined) Object.assign(current, { end: event.elapsed, result })
  }
  const begin = (step: Pick<StepResult, 'kind' | 'requested' | 'shares'>): void => {
    end('Passed')
    steps.push({ ...step, start: event.elapsed, result: 'Stopped', checks: [] })
  }

  if (event.type === 'traffic-shifted') {
    const shares = event.shares.map(({ object, percent }) => ({ object, percent }))
    begin({ kind: 'traffic', requested: event.requested, shares })
  } else if (event.type === 'promotion-started') {
    begin({ kind: 'promotion', shares: [] })
  } else if (event.type === 'candidate') {
    const { state } = event.candidate
    if (state === 'Paused' || state === 'Promoted') end('Passed')
    if (state === 'Running' && !current) begin({ kind: 'before-traffic', shares: [] })
  } else if (event.type === 'check') {
    current?.checks.push({ name: event.check.name, result: event.check.result })
  } else if (event.type === 'error') {
    end('Stopped')
  }
}
