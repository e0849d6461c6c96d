import type { Runtime } from '../engine/runtime.js'
import { digNumber, digString } from '../model/json.js'
import type { Note } from '../model/problem.js'
import type { Report } from '../report/report.js'
import type { Settings } from '../settings/settings.js'
import { formatMarker, markerOf } from './marker.js'
import { provenanceOf } from './provenance.js'
import { findComment, findPullRequest } from './pull-request.js'

type Surroundings = Pick<Runtime, 'host' | 'clock' | 'signal'>

const TROUBLE = 'could not comment on the pull request'
const MOST_TRIES = 3
const LONGEST_WAIT = 20_000

/** Brings the pull request's comment up to date. Never rejects: it returns any trouble. */
export async function comment(
  markdown: string,
  report: Report,
  settings: Settings,
  surroundings: Surroundings,
): Promise<Note | undefined> {
  const { clock, signal } = surroundings
  const { token } = settings
  if (!token) return { message: TROUBLE, detail: 'The `token` input is empty.' }
  for (let tries = 1; ; tries++) {
    try {
      // Each try looks for the comment anew, as a write that failed may have landed.
      await write(markdown, report, { ...settings, token }, surroundings)
      return undefined
    } catch (error) {
      const wait = signal.aborted ? Infinity : waitAfter(error, clock.date())
      if (tries === MOST_TRIES || wait > LONGEST_WAIT) return troubleOf(error, signal)
      await clock.sleep(wait, signal).catch(() => undefined)
    }
  }
}

async function write(
  markdown: string,
  report: Report,
  settings: Settings & { token: string },
  { host, signal }: Surroundings,
): Promise<void> {
  // Bundled with the rest, but only evaluated here: most runs want no comment.
  const { getOctokit } = await import(/* webpackMode: "eager" */ '@actions/github')
  const octokit = getOctokit(settings.token, { baseUrl: host.env.GITHUB_API_URL })
  // Set here, since `paginate` drops the options of a call.
  octokit.hook.before('request', (options) => {
    options.request.signal = signal
  })
  const [owner = '', repo = ''] = host.env.GITHUB_REPOSITORY?.split('/') ?? []
  const number = await findPullRequest(octokit, { owner, repo }, host)
  if (number === undefined) return

  const issue = { owner, repo, issue_number: number }
  const marker = markerOf(settings, report.target, host)
  const { runUrl, commit = '' } = provenanceOf(host)
  const link = runUrl ? `[See the run](${runUrl}) of ${commit.slice(0, 7)}.` : ''
  const body = [formatMarker(marker), markdown, link].join('\n\n')
  const id = await findComment(octokit, issue, marker)
  if (id !== undefined) {
    // Even with `on-failure`: yesterday's failure must not stand after today's success.
    await octokit.rest.issues.updateComment({ owner, repo, comment_id: id, body })
  } else if (settings.comment === 'always' || report.phase !== 'Completed') {
    await octokit.rest.issues.createComment({ ...issue, body })
  }
}

function isRateLimit(error: unknown): boolean {
  const status = digNumber(error, 'status')
  return status === 429 || (status === 403 && /rate limit/i.test(String(error)))
}

/** In milliseconds, and infinite where another try is of no use. */
function waitAfter(error: unknown, now: Date): number {
  // Octokit calls a broken connection a 500 too.
  if (!isRateLimit(error)) return (digNumber(error, 'status') ?? 0) >= 500 ? 1000 : Infinity
  const header = (name: string): number => Number(digString(error, 'response', 'headers', name))
  if (header('retry-after') >= 0) return header('retry-after') * 1000
  const untilReset = header('x-ratelimit-reset') * 1000 - now.getTime()
  return header('x-ratelimit-remaining') === 0 && untilReset > 0 ? untilReset : Infinity
}

function troubleOf(error: unknown, signal: AbortSignal): Note {
  if (signal.aborted) return { message: TROUBLE, detail: 'GitHub did not answer in time.' }
  const status = digNumber(error, 'status')
  const trouble = {
    message: TROUBLE,
    detail: error instanceof Error ? error.message : String(error),
  }
  if (isRateLimit(error)) {
    return { ...trouble, next: "run again once GitHub's rate limit has reset." }
  }
  if (status === 401) {
    return { ...trouble, next: 'check that `token` is valid and has not expired.' }
  }
  if (status !== 403 && status !== 404) return trouble
  return {
    ...trouble,
    next: 'give the job the permission `pull-requests: write`. A `pull_request` run from a fork cannot have it, and has only the job summary.',
  }
}
