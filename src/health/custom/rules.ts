// Evaluates the user's `ready-when` and `failed-when` annotations.

import type { KubeObject } from '../../model/object.js'
import { evaluateCel } from './cel.js'
import { readConventionalSignal } from './conventions.js'
import { findStatusMessage, joinMessages } from './messages.js'
import type { ReportedState } from './status.js'

/** Returns undefined if there is no `ready-when`, and `failed-when` is absent or false. */
export function evaluateRules(
  object: KubeObject,
  { readyWhen, failedWhen }: { readyWhen?: string; failedWhen?: string },
): ReportedState | undefined {
  if (failedWhen) {
    const result = evaluateCel(failedWhen, object)
    if (result.isTrue) {
      return {
        state: 'Failed',
        terminal: true,
        message: appendOperatorMessage(object, `failed-when is true (${failedWhen})`),
      }
    }
    if ('error' in result) return describeRuleError('failed-when', result.error)
  }
  if (!readyWhen) return undefined
  const result = evaluateCel(readyWhen, object)
  if (result.isTrue) return { state: 'Ready', message: `ready-when is true (${readyWhen})` }
  if ('error' in result) return describeRuleError('ready-when', result.error)
  const missing = 'missing' in result ? `, but the field ${result.missing} is not set yet` : ''
  return {
    state: 'Progressing',
    message: appendOperatorMessage(object, `waiting for ready-when (${readyWhen})${missing}`),
  }
}

function appendOperatorMessage(object: KubeObject, text: string): string {
  const signal = readConventionalSignal(object)
  const problem = signal?.meaning === 'ready' ? undefined : signal?.message
  return joinMessages(text, problem ?? findStatusMessage(object.status))
}

/**
 * A rule that cannot be evaluated shows nothing about the object, so it must neither make the object
 * ready nor cause a rollback.
 */
function describeRuleError(
  brokenRule: NonNullable<ReportedState['brokenRule']>,
  error: string,
): ReportedState {
  return {
    state: 'Progressing',
    message: `${brokenRule} cannot be evaluated: ${error}`,
    brokenRule,
  }
}
