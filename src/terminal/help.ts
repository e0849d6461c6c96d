import type { NamedInput } from '../settings/inputs.js'
import { SHORT_FLAGS, SWITCHES, type Verb, VERBS } from './verbs.js'

const WIDTH = 80
const INDENT = ' '.repeat(8)
const EXIT_CODES = 'Exit codes: 0 Completed, 70 TimedOut, 130 Cancelled, 1 any other failure.'

export function helpLines(verb?: Verb): string[] {
  return verb ? verbHelp(verb) : overview()
}

function overview(): string[] {
  const verbs = Object.entries(VERBS)
  return [
    'Deploy Kubernetes manifests and learn the truth about what happened.',
    '',
    'Usage: kube-rollout VERB [MANIFESTS...] [FLAGS]',
    '',
    'Verbs:',
    ...verbs.map(([verb, { summary }]) => `  ${verb.padEnd(10)}${summary}`),
    '',
    'Examples:',
    ...verbs.flatMap(([, { examples }]) => examples.slice(0, 1).map((line) => `  ${line}`)),
    '',
    'Flags of every verb:',
    ...Object.entries(SWITCHES).map(([name, text]) => `  ${spelling(name).padEnd(15)}${text}`),
    '',
    "Run 'kube-rollout VERB --help' for a verb's own flags.",
    EXIT_CODES,
  ]
}

function verbHelp(verb: Verb): string[] {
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
    ...flags.flatMap(flagLines),
    ...Object.entries(SWITCHES).flatMap(([name, text]) => [`  ${spelling(name)}`, ...wrap(text)]),
  ]
}

function flagLines(input: NamedInput): string[] {
  const value = input.format.toggle ? '[=false]' : ` ${input.format.syntax}`
  const fallback = input.default ?? input.defaultDescription
  const sentences = [input.description]
  if (input.list) sentences.push('May be repeated.')
  if (input.key === 'manifests') sentences.push('Same as an argument; - is standard input.')
  else if (fallback) sentences.push(`Default: ${fallback}.`)
  return [`  ${spelling(input.name)}${value}`, ...wrap(sentences.join(' ').replaceAll('`', ''))]
}

function spelling(name: string): string {
  const short = SHORT_FLAGS[name]
  return short ? `-${short}, --${name}` : `--${name}`
}

function wrap(text: string): string[] {
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - INDENT.length - 1}}(?= |$)`, 'g')) ?? []
  return lines.map((line) => INDENT + line)
}
