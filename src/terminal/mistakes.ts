import type { Problem } from '../model/problem.js'
import { suggest } from '../model/suggest.js'
import { INPUTS } from '../settings/inputs.js'
import { FLAGS, SWITCHES, VERBS } from './verbs.js'

// What fingers trained on kubectl and Helm type.
const VERB_HABITS = new Map([
  ['apply', 'deploy'],
  ['install', 'deploy'],
  ['upgrade', 'deploy'],
  ['diff', 'plan'],
  ['wait', 'watch'],
  ['undo', 'rollback'],
  ['template', 'render'],
])

const FLAG_HABITS = new Map([
  ['dry-run', 'use the plan verb: kube-rollout plan.'],
  ['mode', 'give the mode as the verb, as in kube-rollout plan.'],
  ['filename', 'did you mean -f?'],
  ['k', "name the kustomization's folder as an argument."],
  ['R', 'leave it out: folders are always read with their subfolders.'],
  ['o', 'did you mean --json?'],
  ['output', 'did you mean --json?'],
  ['v', 'did you mean --verbose or --version?'],
])

function invalid(message: string, next: string): Problem {
  return { reason: 'InvalidInput', message, next }
}

function chooseVerb(): string {
  return `begin with one of ${Object.keys(VERBS).join(', ')}, or see kube-rollout --help.`
}

export function noVerb(): Problem {
  return invalid('no verb given', chooseVerb())
}

export function unknownVerb(typed: string): Problem {
  const near = VERB_HABITS.get(typed) ?? suggest(typed, Object.keys(VERBS))
  return invalid(`"${typed}" is not a verb`, near ? `did you mean ${near}?` : chooseVerb())
}

export function unknownFlag(name: string, typed: string): Problem {
  return invalid(`${typed} is not a flag`, FLAG_HABITS.get(name) ?? flagHint(name))
}

function flagHint(typed: string): string {
  if (INPUTS.some(({ name }) => name === typed)) {
    return 'leave it out: only the GitHub Action has that input.'
  }
  const negated = FLAGS.find(({ name, format: form }) => form.toggle && typed === `no-${name}`)
  const near = negated
    ? `${negated.name}=false`
    : suggest(typed, [...FLAGS.map(({ name }) => name), ...Object.keys(SWITCHES)])
  return near ? `did you mean --${near}?` : 'see kube-rollout VERB --help for the flags.'
}

export function missingValue(flag: string, syntax: string): Problem {
  return invalid(`${flag} has no value`, `write ${flag} ${syntax}.`)
}

export function needlessValue(flag: string): Problem {
  return invalid(`${flag} takes only true or false`, `write ${flag} by itself.`)
}

export function detachedValue(flag: string, value: string): Problem {
  return invalid(`${flag} takes its value after "="`, `write ${flag}=${value}.`)
}

export function bareRevision(revision: string): Problem {
  return invalid('rollback takes its revision as a flag', `write --revision ${revision}.`)
}
