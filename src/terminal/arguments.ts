import { parseArgs } from 'node:util'
import type { Problem } from '../model/problem.js'
import { boolean, InvalidValue } from '../settings/formats.js'
import { INPUTS } from '../settings/inputs.js'
import * as mistake from './mistakes.js'
import { FLAGS, isVerb, SHORT_FLAGS, type Switch, SWITCHES, type Verb } from './verbs.js'

export interface Invocation {
  verb?: Verb
  switches: Set<Switch>
  /** Each flag's values, in order. Arguments after the verb count as `--manifests`. */
  flags: Map<string, string[]>
  problems: Problem[]
}

interface Option {
  name: string
  rawName: string
  value?: string | undefined
  inlineValue?: boolean | undefined
}

/** Reads on past a mistake, to report them all, and to know whether `--json` was asked for. */
export function readArguments(args: string[]): Invocation {
  const invocation: Invocation = { switches: new Set(), flags: new Map(), problems: [] }
  const { switches, problems } = invocation
  const { tokens } = parseArgs({ args, options: options(), strict: false, tokens: true })
  let verbSeen = false

  for (const [index, token] of tokens.entries()) {
    if (token.kind === 'option') readOption(token, invocation)
    if (token.kind !== 'positional') continue
    const before = tokens[index - 1]
    const bareFlag = before?.kind === 'option' && before.value === undefined ? before : undefined

    if (bareFlag && isToggle(bareFlag.name) && /^(true|false)$/i.test(token.value)) {
      problems.push(mistake.detachedValue(bareFlag.rawName, token.value))
    } else if (verbSeen) {
      if (invocation.verb === 'rollback' && /^\d+$/.test(token.value)) {
        problems.push(mistake.bareRevision(token.value))
      } else add(invocation, 'manifests', token.value)
    } else if (token.value === 'help' || token.value === 'version') {
      switches.add(token.value)
    } else if (isVerb(token.value)) {
      invocation.verb = token.value
      verbSeen = true
    } else if (!bareFlag || isToggle(bareFlag.name)) {
      // Otherwise it is the value of a mistyped flag, and may be a credential.
      problems.push(mistake.unknownVerb(token.value))
      verbSeen = true
    }
  }
  if (!verbSeen) problems.push(mistake.noVerb())
  return invocation
}

function readOption(option: Option, invocation: Invocation): void {
  const { name, rawName, value, inlineValue } = option
  const flag = FLAGS.find((flag) => flag.name === name)
  if (isSwitch(name)) {
    const on = boolean.parse(value ?? 'true')
    if (on instanceof InvalidValue) invocation.problems.push(mistake.needlessValue(rawName))
    else if (on) invocation.switches.add(name)
    else invocation.switches.delete(name)
  } else if (!flag) {
    invocation.problems.push(mistake.unknownFlag(name, rawName))
  } else if (flag.format.toggle) {
    add(invocation, name, value ?? 'true')
  } else if (value === undefined || (!inlineValue && /^--?[a-z]/.test(value))) {
    // What an unset shell variable leaves behind: `-n $NAMESPACE --json`.
    invocation.problems.push(mistake.missingValue(rawName, flag.format.syntax))
    if (value === '--json') invocation.switches.add('json')
  } else {
    // kubectl takes `-n=shop`.
    add(invocation, name, rawName.startsWith('--') ? value : value.replace(/^=/, ''))
  }
}

function add({ flags }: Invocation, name: string, value: string): void {
  const values = flags.get(name) ?? []
  values.push(value)
  flags.set(name, values)
}

function options(): Record<string, { type: 'boolean' | 'string'; short?: string }> {
  const names = [...INPUTS.map(({ name }) => name), ...Object.keys(SWITCHES)]
  return Object.fromEntries(
    names.map((name) => {
      const short = SHORT_FLAGS[name]
      return [name, { type: isToggle(name) ? 'boolean' : 'string', ...(short && { short }) }]
    }),
  )
}

function isSwitch(name: string): name is Switch {
  return Object.hasOwn(SWITCHES, name)
}

function isToggle(name: string): boolean {
  return isSwitch(name) || FLAGS.some((flag) => flag.name === name && flag.format.toggle)
}
