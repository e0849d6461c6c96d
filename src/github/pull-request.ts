import { dig, digList, digNumber, digString } from '../model/json.js'
import { isRateLimitError, type GitHubClient } from './client.js'
import { findReplaceableComments, type Marker } from './marker.js'

/** Finds the number of the pull request that triggered the workflow, or else that contains its commit. */
export async function findPullRequest(
  client: GitHubClient,
  commit: string,
): Promise<number | undefined> {
  // `context.issue.number` would be wrong here, because it is also set for an ordinary issue.
  const { issue, pull_request: pullRequest } = client.context.payload
  const number = issue?.pull_request ? issue.number : pullRequest?.number
  if (number !== undefined || !commit) return number
  return (await findForWorkflowRun(client, commit)) ?? findByCommit(client, commit)
}

/** On `workflow_run`, finds the pull request that the earlier workflow ran for. */
async function findForWorkflowRun(
  { octokit, context }: GitHubClient,
  commit: string,
): Promise<number | undefined> {
  const run = dig(context.payload, 'workflow_run')
  // After a push, the event lists the open pull requests from that branch, and not the merged one.
  if (!run || digString(run, 'event') === 'push') return undefined

  // The list can include pull requests to other repositories, whose numbers mean nothing here.
  const repositoryId = digNumber(run, 'repository', 'id')
  const listed = digList(run, 'pull_requests').filter(
    (pull) => !repositoryId || digNumber(pull, 'base', 'repo', 'id') === repositoryId,
  )
  const match = listed.find((pull) => digString(pull, 'head', 'sha') === commit) ?? listed[0]
  if (match) return digNumber(match, 'number')

  // The list is empty for a pull request from a fork, and a search by commit does not find it either.
  const owner = digString(run, 'head_repository', 'owner', 'login')
  const branch = digString(run, 'head_branch')
  if (!owner || !branch || !digString(run, 'event')?.startsWith('pull_request')) return undefined
  const head = `${owner}:${branch}`
  const { data } = await octokit.rest.pulls.list({ ...context.repo, head, state: 'all' })
  const pull =
    data.find(({ head }) => head.sha === commit) ?? data.find(({ state }) => state === 'open')
  return pull?.number
}

async function findByCommit(
  { octokit, context }: GitHubClient,
  commit: string,
): Promise<number | undefined> {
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

/** Finds the comment to update. It also checks the author, because anyone can paste a marker. */
export async function findOwnComment(
  client: GitHubClient,
  pullNumber: number,
  marker: Marker,
  isDelete: boolean,
): Promise<{ id: number; body?: string } | undefined> {
  const { octokit, context } = client
  const comments = await octokit.paginate(octokit.rest.issues.listComments, {
    ...context.repo,
    issue_number: pullNumber,
    per_page: 100,
  })
  const replaceable = findReplaceableComments(comments, marker, isDelete)
  if (replaceable.length === 0) return undefined
  const login = await fetchOwnLogin(client)
  return replaceable.find(({ user }) => (login ? user?.login === login : user?.type === 'Bot'))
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
