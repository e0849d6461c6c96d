// Turns a command of the soak test into the action's inputs.
import { WORK_CHECK } from '../traffic/checks.mjs'
import { LEAK_AND_FAIL } from './password.mjs'

const COMMON_INPUTS = {
  release: 'web',
  prune: 'true',
  timeout: '5m',
  'failure-grace': '2s',
  'retry-max-delay': '2s',
}

/**
 * @param {import('./app.mjs').Site} site
 * @param {import('./steps.mjs').Command} command
 */
export function inputsOf(site, command) {
  const { mode, revision, strategy = 'rolling', pauses, hasChecks } = command
  return {
    ...COMMON_INPUTS,
    namespace: site.namespace,
    mode,
    revision: revision?.toString(),
    ...(strategy !== 'rolling' && { strategy, hold: '1s', promote: pauses ? 'manual' : 'auto' }),
    ...(hasChecks && { checks: checksOf(site, command.version) }),
  }
}

/** A virtual pod answers no requests, so a command stands in for its smoke test. */
function checksOf({ via }, { flaw }) {
  if (via) return `${WORK_CHECK}  interval: 1s`
  const run = flaw === 'failing check' ? LEAK_AND_FAIL : 'true'
  return JSON.stringify([{ name: 'smoke test', run }])
}
