import { schedule, createAbortScope } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { digNumber, digString } from '../model/json.js'
import type { LiveObject } from '../model/object.js'
import { type Api, describeQuery, type Query } from './api.js'
import {
  type ApiError,
  isOutage,
  parseNetworkError,
  parseStatus,
  type RequestFailure,
} from './api-error.js'
import { pathOf } from './resource.js'
import { hasName } from './response-shape.js'
import { readLines } from './transport.js'

const EVENT_TYPES = ['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK'] as const

/** One event from a watch stream. ERROR events are returned as failures instead. */
export interface WatchEvent {
  type: (typeof EVENT_TYPES)[number]
  object: LiveObject
}

// A watch can die silently, so one that sends nothing for this long is closed. The value is also
// below the 60 s idle timeout that load balancers commonly have.
const IDLE_TIMEOUT_MS = 45_000

/** After this many failed watches in a row, a list is more likely to succeed than another watch. */
export const MAX_WATCH_ATTEMPTS_BEFORE_RELIST = 3

/**
 * Calls `onEvent` for each event until the stream ends. Returns the failure that ended the stream,
 * or undefined if it ended normally.
 */
export async function readEvents(
  stream: AsyncIterable<Buffer>,
  onEvent: (event: WatchEvent) => void,
): Promise<RequestFailure | undefined> {
  const lines = readLines(stream)
  // Only the read is inside `try`, so that an error from `onEvent` is not reported as a network
  // error.
  for (;;) {
    let line: IteratorResult<string>
    try {
      line = await lines.next()
    } catch (error) {
      return parseNetworkError(error)
    }
    if (line.done) return undefined
    const event = parseEvent(line.value)
    if ('code' in event) return event
    onEvent(event)
  }
}

function parseEvent(line: string): WatchEvent | RequestFailure {
  try {
    const event = JSON.parse(line) as WatchEvent | { type: 'ERROR'; object: unknown }
    if (event.type === 'ERROR') {
      return parseStatus(event.object, digNumber(event.object, 'code') ?? 500)
    }
    const { type, object } = event
    const isIdentified = type === 'BOOKMARK' || (hasName(object) && digString(object, 'kind'))
    const hasVersion = digString(object, 'metadata', 'resourceVersion')
    if (EVENT_TYPES.includes(type) && isIdentified && hasVersion) return { type, object }
  } catch {
    // Use the fixed message below, because the parser's own message would quote the object.
  }
  return { code: 'EBADBODY', message: 'the watch sent something other than an event' }
}

/**
 * Runs one watch request from `resourceVersion` until the stream ends or goes idle. Returns the
 * error that interrupted the stream, if any. Throws only if the watch could not be opened.
 */
export async function watchOnce(
  { client, signal }: Api,
  clock: Clock,
  query: Query & { resourceVersion: string },
  onEvent: (event: WatchEvent) => void,
): Promise<ApiError | undefined> {
  const { resource, namespace, labelSelector, fieldSelector, resourceVersion } = query
  const operation = `watch ${describeQuery(query)}`
  const scope = createAbortScope(signal)
  try {
    const stream = await client.openStream({
      operation,
      method: 'GET',
      path: pathOf(resource, namespace),
      query: {
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion,
        labelSelector,
        fieldSelector,
      },
      definedInDeploy: resource.definedInDeploy,
      expects: (error) => isOutage(error) && error.attempts >= MAX_WATCH_ATTEMPTS_BEFORE_RELIST,
      signal: scope.signal,
    })
    let lastEventAt = clock.now()
    const abortWhenIdle = (): void => {
      const timeLeftMs = lastEventAt + IDLE_TIMEOUT_MS - clock.now()
      if (timeLeftMs > 0) schedule(clock, timeLeftMs, scope.signal, abortWhenIdle)
      else scope.abort()
    }
    abortWhenIdle()
    const failure = await readEvents(stream, (event) => {
      lastEventAt = clock.now()
      onEvent(event)
    })
    if (!failure || scope.signal.aborted) return undefined
    return client.createError({ operation, method: 'GET' }, failure)
  } finally {
    scope.abort()
  }
}
