import { type DeployStrategy, rollingStrategy } from './rolling.js'

/**
 * For `mode: rollback`: a rolling deploy of an earlier revision. The version that it replaces is
 * often broken, so its unready StatefulSet pods are deleted.
 */
export const earlierRevisionStrategy: DeployStrategy = (plan, options) =>
  rollingStrategy(plan, options).map((step) =>
    step.type === 'wait' ? { ...step, deleteStuckPods: true } : step,
  )
