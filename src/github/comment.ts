import pRetry from 'p-retry'
import type { Runtime } from '../engine/runtime.js'
import type { Host } from '../model/host.js'
import { digNumber, digString } from '../model/json.js'
import { isSuccessfulPhase } from '../model/outcome.js'
import type { Note } from '../model/problem.js'
import { readGitHubProvenance } from '../model/provenance.js'
import type { ShortenPath } from '../report/note.js'
import type { Report } from '../report/report.js'
import { renderComment } from '../report/markdown/summary.js'
import type { Settings } from '../settings/settings.js'
import { createGitHubClient, isRateLimitError, type GitHubClient } from './client.js'
import { createMarker, formatMarker, parseMarker } from './marker.js'
import { findOwnComment, findPullRequest } from './pull-request.js'

/** The run that a comment describes. */
export interface CommentRequest {
  report: Report
  settings: Settings
  shortenPath: ShortenPath
}

const FAILURE_MESSAGE = 'could not comment on the pull request'
const MAX_RETRIES = 2
const SERVER_ERROR_DELAY_MS = 1000
const MAX_RETRY_DELAY_MS = 20_000

/** Creates or updates the pull request comment. It never rejects: on failure it returns a warning. */
export async function postComment(
  request: CommentRequest,
  { host, clock, signal }: Pick<Runtime, 'host' | 'clock' | 'signal'>,
): Promise<Note | undefined> {
  const { token } = request.settings
  if (!token) return { message: FAILURE_MESSAGE, detail: 'The `token` input is empty.' }
  try {
    const client = await createGitHubClient(token, host, signal)
    // Each attempt searches for the comment again, because a write may succeed but lose its response.
    await pRetry(() => createOrUpdateComment(client, request, host), {
      retries: MAX_RETRIES,
      // `shouldRetry` does the waiting, because p-retry supports neither Retry-After nor our clock.
      minTimeout: 0,
      async shouldRetry({ error }) {
        const delay = getRetryDelayMs(error, clock.date())
        if (delay > MAX_RETRY_DELAY_MS) return false
        await clock.sleep(delay, signal)
        return true
      },
    })
    return undefined
  } catch (error) {
    if (signal.aborted) {
      return { message: FAILURE_MESSAGE, detail: 'GitHub did not answer in time.' }
    }
    return toWarning(error)
  }
}

async function createOrUpdateComment(
  client: GitHubClient,
  { report, settings, shortenPath }: CommentRequest,
  host: Host,
): Promise<void> {
  const { octokit, context } = client
  const { runUrl, commit = '' } = readGitHubProvenance(host.env)
  const pullNumber = await findPullRequest(client, commit)
  if (pullNumber === undefined) return

  const marker = createMarker(settings, report.target, host)
  const link = runUrl ? `[See the run](${runUrl}) for commit ${commit.slice(0, 7)}.` : ''
  const isDelete = settings.mode === 'delete'
  const comment = await findOwnComment(client, pullNumber, marker, isDelete)
  // A delete keeps the deploy's marker, so that a reopened pull request updates the same comment.
  const keptMarker = isDelete ? parseMarker(comment?.body) : undefined
  const body = [formatMarker(keptMarker ?? marker), renderComment(report, shortenPath), link].join(
    '\n\n',
  )
  if (comment) {
    // Update even with `on-failure`, so that an earlier failure is not still shown after a success.
    await octokit.rest.issues.updateComment({ ...context.repo, comment_id: comment.id, body })
  } else if (settings.comment === 'always' || !isSuccessfulPhase(report.phase)) {
    await octokit.rest.issues.createComment({ ...context.repo, issue_number: pullNumber, body })
  }
}

/** Returns `Infinity` if a retry would not help. */
function getRetryDelayMs(error: unknown, now: Date): number {
  if (!isRateLimitError(error)) {
    // Octokit also reports a connection error as status 500.
    return (digNumber(error, 'status') ?? 0) >= 500 ? SERVER_ERROR_DELAY_MS : Infinity
  }
  const header = (name: string): number => Number(digString(error, 'response', 'headers', name))
  if (header('retry-after') >= 0) return header('retry-after') * 1000
  const untilReset = header('x-ratelimit-reset') * 1000 - now.getTime()
  return header('x-ratelimit-remaining') === 0 && untilReset > 0 ? untilReset : Infinity
}

function toWarning(error: unknown): Note {
  const status = digNumber(error, 'status')
  const warning = {
    message: FAILURE_MESSAGE,
    detail: error instanceof Error ? error.message : String(error),
  }
  if (isRateLimitError(error)) {
    return { ...warning, next: "run the job again after GitHub's rate limit has reset." }
  }
  if (status === 401) {
    return { ...warning, next: 'check that `token` is valid and has not expired.' }
  }
  if (status !== 403 && status !== 404) return warning
  return {
    ...warning,
    next: 'give the job the permission `pull-requests: write`. A `pull_request` run from a fork cannot get this permission, so its result is only in the job summary.',
  }
}
