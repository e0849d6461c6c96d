import { parseArgs } from 'node:util'
import type { Problem } from '../model/problem.js'
import { boolean, InvalidValue } from '../settings/formats.js'
import { INPUTS } from '../settings/inputs.js'
import {
  findInputFlag,
  GLOBAL_FLAGS,
  type GlobalFlag,
  isBooleanFlag,
  isGlobalFlag,
  SHORT_FLAGS,
} from './flags.js'
import * as usageError from './usage-errors.js'
import { isVerb, type Verb } from './verbs.js'

/** The command line, split into its parts. The values of input flags are not validated yet. */
export interface ParsedArguments {
  verb?: Verb
  globalFlags: Set<GlobalFlag>
  /** The values of each input flag, in order. Arguments after the verb count as `--manifests`. */
  flags: Map<string, string[]>
  problems: Problem[]
}

interface OptionToken {
  name: string
  rawName: string
  value?: string | undefined
  inlineValue?: boolean | undefined
}

/**
 * Parses the command line. It continues after a usage error, so that all errors are reported
 * together and a later `--json` still takes effect.
 *
 * Node's `parseArgs` splits the arguments into tokens. Complete parsers get these cases wrong:
 * - commander rejects `--prune=false`, or else reads the path in `--prune k8s/` as the flag's value.
 *   It also prints the value of a mistyped `--tokn=SECRET`.
 * - cac and yargs-parser split `-nshop` into five flags. For `--strict=yes`, cac treats `yes` as an
 *   argument and yargs-parser silently turns the flag off.
 * - `parseArgs` in strict mode rejects `--prune=false`, and stops at the first error.
 */
export function parseArguments(args: string[]): ParsedArguments {
  const parsed: ParsedArguments = { globalFlags: new Set(), flags: new Map(), problems: [] }
  const { globalFlags, problems } = parsed
  const { tokens } = parseArgs({ args, options: buildParserOptions(), strict: false, tokens: true })
  let verbSeen = false

  for (const [index, token] of tokens.entries()) {
    if (token.kind === 'option') readOption(token, parsed)
    if (token.kind !== 'positional') continue
    const previous = tokens[index - 1]
    const flagWithoutValue =
      previous?.kind === 'option' && previous.value === undefined ? previous : undefined

    if (
      flagWithoutValue &&
      isBooleanFlag(flagWithoutValue.name) &&
      /^(true|false)$/i.test(token.value)
    ) {
      problems.push(usageError.valueWithoutEquals(flagWithoutValue.rawName, token.value))
    } else if (verbSeen) {
      if (parsed.verb === 'rollback' && /^\d+$/.test(token.value)) {
        problems.push(usageError.revisionWithoutFlag(token.value))
      } else if (parsed.verb === 'promote' || parsed.verb === 'abort') {
        problems.push(usageError.candidateWithoutFlag(parsed.verb))
      } else addFlagValue(parsed, 'manifests', token.value)
    } else if (token.value === 'help' || token.value === 'version') {
      globalFlags.add(token.value)
    } else if (isVerb(token.value) || token.value === 'reject') {
      parsed.verb = token.value === 'reject' ? 'abort' : token.value
      verbSeen = true
    } else if (!flagWithoutValue || isBooleanFlag(flagWithoutValue.name)) {
      // The condition skips a word after a mistyped flag. It is that flag's value, and may be a credential.
      problems.push(usageError.unknownVerb(token.value))
      verbSeen = true
    }
  }
  if (!verbSeen) problems.push(usageError.missingVerb())
  return parsed
}

function readOption(option: OptionToken, parsed: ParsedArguments): void {
  const { name, rawName, value, inlineValue } = option
  const flag = findInputFlag(name)
  if (isGlobalFlag(name)) {
    const enabled = boolean.parse(value ?? 'true')
    if (enabled instanceof InvalidValue) parsed.problems.push(usageError.invalidBoolean(rawName))
    else if (enabled) parsed.globalFlags.add(name)
    else parsed.globalFlags.delete(name)
  } else if (!flag) {
    parsed.problems.push(usageError.unknownFlag(name, rawName))
  } else if (flag.format.toggle) {
    addFlagValue(parsed, name, value ?? 'true')
  } else if (value === undefined || (!inlineValue && /^--?[a-z]/.test(value))) {
    // This happens when a shell variable is unset, as in `-n $NAMESPACE --json`.
    parsed.problems.push(usageError.missingValue(rawName, flag.format.syntax))
    if (value === '--json') parsed.globalFlags.add('json')
  } else {
    // kubectl accepts `-n=shop`, but `parseArgs` leaves the `=` in the value.
    addFlagValue(parsed, name, rawName.startsWith('--') ? value : value.replace(/^=/, ''))
  }
}

function addFlagValue({ flags }: ParsedArguments, name: string, value: string): void {
  const values = flags.get(name) ?? []
  values.push(value)
  flags.set(name, values)
}

function buildParserOptions(): Record<string, { type: 'boolean' | 'string'; short?: string }> {
  const names = [...INPUTS.map(({ name }) => name), ...Object.keys(GLOBAL_FLAGS)]
  return Object.fromEntries(
    names.map((name) => {
      const short = SHORT_FLAGS[name]
      return [name, { type: isBooleanFlag(name) ? 'boolean' : 'string', ...(short && { short }) }]
    }),
  )
}
