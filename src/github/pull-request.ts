import { digNumber } from '../model/json.js'
import { isRateLimitError, type GitHubClient } from './client.js'
import { findReplaceableComments, type Marker } from './marker.js'

/** Finds the number of the pull request that triggered the workflow, or else that contains its commit. */
export async function findPullRequest({
  octokit,
  context,
}: GitHubClient): Promise<number | undefined> {
  // `context.issue.number` would be wrong here, because it is also set for an ordinary issue.
  const { issue, pull_request: pullRequest } = context.payload
  const number = issue?.pull_request ? issue.number : pullRequest?.number
  const commit = context.sha
  if (number !== undefined || !commit) return number

  const pulls = await octokit.paginate(octokit.rest.repos.listPullRequestsAssociatedWithCommit, {
    ...context.repo,
    commit_sha: commit,
    per_page: 100,
  })
  const merged = pulls.filter(({ merged_at }) => merged_at)
  const pull =
    merged.find(({ merge_commit_sha }) => merge_commit_sha === commit) ??
    merged[0] ??
    pulls.find(({ state, head }) => state === 'open' && head.sha === commit)
  return pull?.number
}

/** Finds the id of the comment to update. It also checks the author, because anyone can paste a marker. */
export async function findOwnComment(
  client: GitHubClient,
  pullNumber: number,
  marker: Marker,
): Promise<number | undefined> {
  const { octokit, context } = client
  const comments = await octokit.paginate(octokit.rest.issues.listComments, {
    ...context.repo,
    issue_number: pullNumber,
    per_page: 100,
  })
  const candidates = findReplaceableComments(comments, marker)
  if (candidates.length === 0) return undefined
  const login = await fetchOwnLogin(client)
  return candidates.find(({ user }) => (login ? user?.login === login : user?.type === 'Bot'))?.id
}

/** Returns undefined for a workflow's or an app's token, which has no permission to read its own user. */
async function fetchOwnLogin({ octokit }: GitHubClient): Promise<string | undefined> {
  try {
    return (await octokit.rest.users.getAuthenticated()).data.login
  } catch (error) {
    if (digNumber(error, 'status') === 403 && !isRateLimitError(error)) return undefined
    throw error
  }
}
