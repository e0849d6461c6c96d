import { digMap, isMap, type JsonMap } from '../../model/json.js'

const PAST_OR_FUTURE = /^(last|previous|desired|target)|history/i

/** The fields that tell how things are, not how they were or ought to be. */
export function presentFields(holder: unknown): [string, unknown][] {
  return Object.entries(digMap(holder)).filter(([key]) => !PAST_OR_FUTURE.test(key))
}

/** The maps directly below `holder`. Lists are left out, since many are logs of past attempts. */
export function partsOf(holder: unknown): JsonMap[] {
  return presentFields(holder)
    .map(([, value]) => value)
    .filter(isMap)
}
