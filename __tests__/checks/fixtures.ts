import type { Check } from '../../src/checks/core/check.js'
import { readChecks } from '../../src/checks/input/read.js'
import type { ProblemError } from '../../src/model/problem.js'

export function read(input: string, cwd = '/'): Promise<Check[]> {
  return readChecks(input, { cwd, signal: new AbortController().signal, warn: () => undefined })
}

/** Each mistake, as `message Next: remedy`. */
export function mistakesIn(input: string, cwd?: string): Promise<string[]> {
  return read(input, cwd).then(
    () => [],
    ({ problems }: ProblemError) => problems.map(({ message, next }) => `${message} Next: ${next}`),
  )
}
