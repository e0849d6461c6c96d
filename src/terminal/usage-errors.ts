import type { Problem } from '../model/problem.js'
import { suggest } from '../model/suggest.js'
import { INPUTS } from '../settings/inputs.js'
import { GLOBAL_FLAGS, INPUT_FLAGS } from './flags.js'
import { VERBS } from './verbs.js'

// Verbs that kubectl and Helm users may type out of habit, and the equivalent verb here.
const VERB_EQUIVALENTS = new Map([
  ['apply', 'deploy'],
  ['install', 'deploy'],
  ['upgrade', 'deploy'],
  ['diff', 'plan'],
  ['wait', 'watch'],
  ['undo', 'rollback'],
  ['template', 'render'],
])

// Flags that users may expect from kubectl, Helm or the action, and what to do instead.
const FLAG_HINTS = new Map([
  ['dry-run', 'use the plan verb: kube-rollout plan.'],
  ['mode', 'give the mode as the verb, as in kube-rollout plan.'],
  ['filename', 'did you mean -f?'],
  ['k', "name the kustomization's folder as an argument."],
  ['R', 'leave it out: folders are always read with their subfolders.'],
  ['o', 'did you mean --json?'],
  ['output', 'did you mean --json?'],
  ['v', 'did you mean --verbose or --version?'],
])

function invalidInput(message: string, next: string): Problem {
  return { reason: 'InvalidInput', message, next }
}

function formatVerbHint(): string {
  return `begin with one of ${Object.keys(VERBS).join(', ')}, or see kube-rollout --help.`
}

export function missingVerb(): Problem {
  return invalidInput('no verb given', formatVerbHint())
}

export function unknownVerb(typed: string): Problem {
  const suggestion = VERB_EQUIVALENTS.get(typed) ?? suggest(typed, Object.keys(VERBS))
  return invalidInput(
    `"${typed}" is not a verb`,
    suggestion ? `did you mean ${suggestion}?` : formatVerbHint(),
  )
}

export function unknownFlag(name: string, typed: string): Problem {
  return invalidInput(`${typed} is not a flag`, FLAG_HINTS.get(name) ?? formatFlagHint(name))
}

function formatFlagHint(typed: string): string {
  if (INPUTS.some(({ name }) => name === typed)) {
    return 'leave it out: only the GitHub Action has that input.'
  }
  const negated = INPUT_FLAGS.find(({ name, format }) => format.toggle && typed === `no-${name}`)
  const suggestion = negated
    ? `${negated.name}=false`
    : suggest(typed, [...INPUT_FLAGS.map(({ name }) => name), ...Object.keys(GLOBAL_FLAGS)])
  return suggestion
    ? `did you mean --${suggestion}?`
    : 'see kube-rollout VERB --help for the flags.'
}

export function missingValue(flag: string, syntax: string): Problem {
  return invalidInput(`${flag} has no value`, `write ${flag} ${syntax}.`)
}

export function invalidBoolean(flag: string): Problem {
  return invalidInput(`${flag} takes only true or false`, `write ${flag} by itself.`)
}

export function valueWithoutEquals(flag: string, value: string): Problem {
  return invalidInput(`${flag} takes its value after "="`, `write ${flag}=${value}.`)
}

/** Ignoring the argument would act on whichever candidate is live. */
export function candidateWithoutFlag(verb: string): Problem {
  return invalidInput(
    `${verb} takes no arguments`,
    'name the candidate with --candidate, and the release with --release.',
  )
}

export function revisionWithoutFlag(revision: string): Problem {
  return invalidInput('rollback takes its revision as a flag', `write --revision ${revision}.`)
}
