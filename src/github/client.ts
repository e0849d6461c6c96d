import { accessSync } from 'node:fs'
import type * as github from '@actions/github'
import type { Host } from '../model/host.js'
import { digNumber } from '../model/json.js'

/** A client for GitHub's API, and the context of the workflow run, such as its event and repository. */
export interface GitHubClient {
  octokit: ReturnType<typeof github.getOctokit>
  context: typeof github.context
}

/** Creates a client whose requests all stop when `signal` aborts. Rejects if the event file is unusable. */
export async function createGitHubClient(
  token: string,
  { env }: Host,
  signal: AbortSignal,
): Promise<GitHubClient> {
  // If the event file is missing, the library only prints a line and continues with an empty event.
  // The comment could then go to another pull request, found by its commit.
  if (env.GITHUB_EVENT_PATH) accessSync(env.GITHUB_EVENT_PATH)
  // The library parses the event file when it is imported, and an invalid file must not prevent the
  // deploy.
  const { context, getOctokit } = await import(/* webpackIgnore: true */ './api-library.js')
  const octokit = getOctokit(token, { baseUrl: context.apiUrl })
  // A hook sets the signal, because `paginate` ignores the request options of an individual call.
  octokit.hook.before('request', (options) => {
    options.request.signal = signal
  })
  return { octokit, context }
}

/** GitHub reports a rate limit with status 429, or with 403 like a missing permission. */
export function isRateLimitError(error: unknown): boolean {
  const status = digNumber(error, 'status')
  return status === 429 || (status === 403 && /rate limit/i.test(String(error)))
}
