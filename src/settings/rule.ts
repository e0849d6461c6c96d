import type { Settings } from './settings.js'

/** The inputs that the user set, whether or not they could be parsed. */
export type GivenInputs = ReadonlySet<keyof Settings>

/** What a rule between inputs yields for each mistake. */
export type InputMistakes = Generator<{ message: string; next: string }>
