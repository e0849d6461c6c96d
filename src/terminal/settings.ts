import { ProblemError } from '../model/problem.js'
import { type InputReader, parseSettings } from '../settings/parse.js'
import type { Settings } from '../settings/settings.js'
import type { ParsedArguments } from './arguments.js'
import { findInputFlag } from './flags.js'
import { isOfflineVerb } from './verbs.js'

/** Returns the settings, or else one error that lists all usage errors and invalid values. */
export function toSettings(parsed: ParsedArguments): Settings | ProblemError {
  const { verb, problems } = parsed
  if (!verb) return new ProblemError(problems)
  try {
    const settings = parseSettings(createInputReader(parsed))
    return problems.length > 0 ? new ProblemError(problems) : settings
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error
    return new ProblemError([...problems, ...error.problems])
  }
}

function createInputReader({ verb, flags }: ParsedArguments): InputReader {
  return (name) => {
    // `render` and `status` are validated like `watch`, which also requires only manifests.
    if (name === 'mode') return isOfflineVerb(verb) ? 'watch' : verb
    const values = flags.get(name)
    // Pass these as a list: the shell has already split them, and a file name may contain any character.
    if (name === 'manifests') return values
    const isRepeatable = name === 'steps' || findInputFlag(name)?.list
    return isRepeatable ? values?.join('\n') : values?.at(-1)
  }
}
