import wordWrap from 'word-wrap'
import type { NamedInput } from '../settings/inputs.js'
import { GLOBAL_FLAGS, SHORT_FLAGS } from './flags.js'
import { type Verb, VERBS } from './verbs.js'

const MAX_COLUMNS = 80
const INDENT = ' '.repeat(8)
const EXIT_CODES_HELP =
  'Exit codes: 0 Completed or Paused, 70 TimedOut, 130 Cancelled, 1 other failures.'

/** Formats the help for one verb or, without a verb, for the whole command. */
export function formatHelp(verb?: Verb): string[] {
  return verb ? formatVerbHelp(verb) : formatOverview()
}

function formatOverview(): string[] {
  const verbs = Object.entries(VERBS)
  return [
    'Deploy Kubernetes manifests, watch the rollout, and explain any failure.',
    '',
    'Usage: kube-rollout VERB [MANIFESTS...] [FLAGS]',
    '',
    'Verbs:',
    ...verbs.map(([verb, { summary }]) => `  ${verb.padEnd(10)}${summary}`),
    '',
    'Examples:',
    ...verbs.flatMap(([, { examples }]) => examples.slice(0, 1).map((line) => `  ${line}`)),
    '',
    'Flags for every verb:',
    ...Object.entries(GLOBAL_FLAGS).map(
      ([name, text]) => `  ${formatFlagName(name).padEnd(15)}${text}`,
    ),
    '',
    "Run 'kube-rollout VERB --help' to see the other flags of a verb.",
    EXIT_CODES_HELP,
  ]
}

function formatVerbHelp(verb: Verb): string[] {
  const { summary, operands, examples, flags } = VERBS[verb]
  return [
    `${summary}.`,
    '',
    `Usage: kube-rollout ${verb} ${operands} [FLAGS]`,
    '',
    'Examples:',
    ...examples.map((line) => `  ${line}`),
    '',
    'Flags:',
    ...flags.flatMap(formatFlagHelp),
    ...Object.entries(GLOBAL_FLAGS).flatMap(([name, text]) => [
      `  ${formatFlagName(name)}`,
      ...wrapDescription(text),
    ]),
  ]
}

function formatFlagHelp(input: NamedInput): string[] {
  const value = input.format.toggle ? '[=false]' : ` ${input.format.syntax}`
  const defaultValue = input.default ?? input.defaultDescription
  const sentences = [input.description]
  if (input.list) sentences.push('May be repeated.')
  if (input.key === 'manifests') {
    sentences.push('Equivalent to passing an argument. Use - for standard input.')
  } else if (defaultValue) {
    sentences.push(`Default: ${defaultValue}.`)
  }
  return [
    `  ${formatFlagName(input.name)}${value}`,
    ...wrapDescription(sentences.join(' ').replaceAll('`', '')),
  ]
}

function formatFlagName(name: string): string {
  const short = SHORT_FLAGS[name]
  return short ? `-${short}, --${name}` : `--${name}`
}

function wrapDescription(text: string): string[] {
  const width = MAX_COLUMNS - INDENT.length
  return wordWrap(text, { width, indent: INDENT, trim: true }).split('\n')
}
