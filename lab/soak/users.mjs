// The users of a release. If it has any, they send requests from its first deploy to its end.
import { sendRequests } from '../traffic/requests.mjs'
import { despiteRestarts } from './api-restarts.mjs'
import { excuseFor, findFailedRequests } from './oracle/requests.mjs'

export function createUsers(lab, { namespace, via }, outages) {
  const commands = []
  let requests

  /** Judges the answers since the previous step. */
  async function afterStep(step, { history, violations: earlier }) {
    commands.push(...step.commands)
    if (!via || history.state === 'new') return { violations: [], requestCount: 0, excuses: [] }
    requests ??= await despiteRestarts(() => sendRequests(lab, namespace, { via, perSecond: 5 }))

    const id = history.state === 'settled' && earlier.length === 0 && history.running.id
    const isMisrouted = id && !(await requests.settlesOn(id))
    const answers = requests.answers.splice(0)
    const failures = answers.filter(({ status }) => status !== 200)
    const violations = findFailedRequests(failures, commands, outages)
    if (isMisrouted) {
      violations.push({ kind: 'misrouted requests', message: `${id} does not answer them all` })
    }
    const excuses = failures.flatMap((failure) => excuseFor(failure, commands, outages) ?? [])
    return { violations, requestCount: answers.length, excuses }
  }

  return { afterStep, stop: () => requests?.stop() }
}
