import { ProblemError } from '../model/problem.js'
import { parseSettings, type InputReader } from '../settings/parse.js'
import type { Settings } from '../settings/settings.js'
import type { Invocation } from './arguments.js'
import { FLAGS, isOffline } from './verbs.js'

/** The settings, or else the mistakes in the arguments together with those in their values. */
export function settingsOf(invocation: Invocation): Settings | ProblemError {
  const { verb, problems } = invocation
  if (!verb) return new ProblemError(problems)
  try {
    const settings = parseSettings(reader(invocation))
    return problems.length > 0 ? new ProblemError(problems) : settings
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error
    return new ProblemError([...problems, ...error.problems])
  }
}

function reader({ verb, flags }: Invocation): InputReader {
  return (name) => {
    // Render and status need manifests and nothing else, as a watch does.
    if (name === 'mode') return isOffline(verb) ? 'watch' : verb
    const values = flags.get(name)
    // The shell has split these already, and a file's name may hold anything.
    if (name === 'manifests') return values
    return FLAGS.find((flag) => flag.name === name)?.list ? values?.join('\n') : values?.at(-1)
  }
}
