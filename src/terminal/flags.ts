import { INPUTS, type NamedInput } from '../settings/inputs.js'

/** The action's inputs that the command accepts as flags. */
export const INPUT_FLAGS = INPUTS.filter(({ actionOnly }) => !actionOnly)

export const SHORT_FLAGS: Record<string, string> = { manifests: 'f', namespace: 'n', help: 'h' }

/** Boolean flags that every verb accepts and that match no action input, with their help text. */
export const GLOBAL_FLAGS = {
  json: 'Print only JSON on standard output.',
  verbose: 'Also print debug messages.',
  help: 'Show this help.',
  version: 'Show the version.',
}

export type GlobalFlag = keyof typeof GLOBAL_FLAGS

export function findInputFlag(name: string): NamedInput | undefined {
  return INPUT_FLAGS.find((flag) => flag.name === name)
}

export function isGlobalFlag(name: string): name is GlobalFlag {
  return Object.hasOwn(GLOBAL_FLAGS, name)
}

export function isBooleanFlag(name: string): boolean {
  return isGlobalFlag(name) || Boolean(findInputFlag(name)?.format.toggle)
}
