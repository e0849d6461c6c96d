import { schedule, createAbortScope } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { digNumber } from '../model/json.js'
import type { LiveObject } from '../model/object.js'
import { type Api, describeQuery, type Query } from './api.js'
import { type ApiError, type Failure, networkFailure, statusFailure } from './api-error.js'
import { pathOf } from './resource.js'
import { linesOf } from './transport.js'

const TYPES = ['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK'] as const

export interface WatchEvent {
  type: (typeof TYPES)[number]
  object: LiveObject
}

// A watch can die without a sound. This also stays under load balancers' usual idle limit of 60 s.
const QUIET_LIMIT = 45_000

/** Hands on a stream's events until it ends. Gives what broke it, if anything did. */
export async function readEvents(
  stream: AsyncIterable<Buffer>,
  onEvent: (event: WatchEvent) => void,
): Promise<Failure | undefined> {
  const lines = linesOf(stream)
  for (;;) {
    let line: IteratorResult<string>
    try {
      line = await lines.next()
    } catch (error) {
      return networkFailure(error)
    }
    if (line.done) return undefined
    const event = parseEvent(line.value)
    if ('code' in event) return event
    onEvent(event)
  }
}

function parseEvent(line: string): WatchEvent | Failure {
  try {
    const event = JSON.parse(line) as WatchEvent | { type: 'ERROR'; object: unknown }
    if (event.type === 'ERROR') {
      return statusFailure(event.object, digNumber(event.object, 'code') ?? 500)
    }
    const { type, object } = event
    if (TYPES.includes(type) && object.metadata.resourceVersion) return { type, object }
  } catch {
    // Reported below, without the parser's words, which would quote the object.
  }
  return { code: 'EBADBODY', message: 'the watch sent something other than an event' }
}

/**
 * One watch request, from `resourceVersion` until it ends or goes quiet. Gives what broke it, if
 * anything did, and throws only when it could not be opened.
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
    const stream = await client.stream({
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
      signal: scope.signal,
    })
    let heardAt = clock.now()
    const endIfQuiet = (): void => {
      const left = heardAt + QUIET_LIMIT - clock.now()
      if (left > 0) schedule(clock, left, scope.signal, endIfQuiet)
      else scope.abort()
    }
    endIfQuiet()
    const failure = await readEvents(stream, (event) => {
      heardAt = clock.now()
      onEvent(event)
    })
    if (!failure || scope.signal.aborted) return undefined
    return client.error({ operation, method: 'GET' }, failure)
  } finally {
    scope.abort()
  }
}
