// A promotion is the second half of a paused deploy, so it works with that deploy's inputs.
import { INPUTS } from './inputs.js'
import type { Settings } from './settings.js'

const CARRIED_KEYS = [
  ...['prune', 'rollback', 'forceConflicts', 'strict', 'podLogs'],
  ...['hold', 'settle', 'progressDeadline', 'failureGrace'],
] as const satisfies (keyof Settings)[]

export type CarriedInputs = Partial<Pick<Settings, (typeof CARRIED_KEYS)[number]>>

/** Returns those of the inputs that differ from their defaults. The runner fills in the others. */
export function inputsToCarry(settings: CarriedInputs): CarriedInputs {
  const isDefault = (key: keyof CarriedInputs): boolean => {
    const input = INPUTS.find((each) => each.key === key)
    return settings[key] === (input?.default && input.format.parse(input.default))
  }
  const keys = CARRIED_KEYS.filter((key) => settings[key] !== undefined && !isDefault(key))
  return Object.fromEntries(keys.map((key) => [key, settings[key]]))
}

/** An input that the promotion's own step sets to something other than its default wins. */
export function withCarriedInputs(settings: Settings, carried: CarriedInputs): Settings {
  return { ...settings, ...inputsToCarry(carried), ...inputsToCarry(settings) }
}
