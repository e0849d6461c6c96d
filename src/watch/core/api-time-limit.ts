import type { Api } from '../../cluster/api.js'
import { withTimeLimit } from '../../model/abort.js'
import type { Clock } from '../../model/clock.js'
import { formatDuration } from '../../model/duration.js'

/** Runs `work` with an `Api` whose requests fail after `milliseconds`, instead of retrying for minutes. */
export function withApiTimeLimit<T>(
  { api, clock }: { api: Api; clock: Clock },
  milliseconds: number,
  work: (api: Api) => Promise<T>,
): Promise<T> {
  const expired = (): Error =>
    new Error(`the API server did not respond within ${formatDuration(milliseconds)}`)
  return withTimeLimit({ clock, milliseconds, parent: api.signal, expired }, (signal) =>
    work(api.withSignal(signal)),
  )
}
