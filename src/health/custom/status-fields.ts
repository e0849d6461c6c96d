import { digMap, isMap, type JsonMap } from '../../model/json.js'

const PAST_OR_DESIRED_FIELD = /^(last|previous|desired|target)|history/i

/** Returns the fields that describe the current state, and not a past or a desired state. */
export function currentStateFieldsOf(parent: unknown): [string, unknown][] {
  return Object.entries(digMap(parent)).filter(([key]) => !PAST_OR_DESIRED_FIELD.test(key))
}

/**
 * Returns the maps directly below `parent` that describe the current state. Lists are skipped,
 * because many of them are logs of past attempts.
 */
export function nestedMapsOf(parent: unknown): JsonMap[] {
  return currentStateFieldsOf(parent)
    .map(([, value]) => value)
    .filter(isMap)
}
