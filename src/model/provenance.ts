import { readFileSync } from 'node:fs'
import type { Host } from './host.js'
import { digString } from './json.js'

/** Where a deploy came from. It is recorded in annotations on the objects that the deploy changes. */
export interface Provenance {
  repository?: string
  commit?: string
  runUrl?: string
  /** Who started the run. It is shown to runs that wait for this one, and is in no annotation. */
  actor?: string
}

/**
 * Reads the variables that GitHub Actions sets. This does not use `@actions/github`'s context, which
 * would build a run URL from a default server and `NaN` if the variables were missing. The
 * command-line tool also does not bundle that library.
 */
export function readGitHubProvenance(env: Host['env']): Provenance {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: runId } = env
  const runUrl = server && repository && runId && `${server}/${repository}/actions/runs/${runId}`
  const actor = env.GITHUB_TRIGGERING_ACTOR ?? env.GITHUB_ACTOR
  return { repository, commit: readWorkflowRunCommit(env) ?? env.GITHUB_SHA, runUrl, actor }
}

/** On `workflow_run`, GITHUB_SHA is the head of the default branch, and not the commit that was built. */
function readWorkflowRunCommit(env: Host['env']): string | undefined {
  if (env.GITHUB_EVENT_NAME !== 'workflow_run') return undefined
  try {
    const event: unknown = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH ?? '', 'utf8'))
    return digString(event, 'workflow_run', 'head_sha')
  } catch {
    // An unreadable event file must not prevent the deploy.
    return undefined
  }
}

/** Detects GitHub Actions, GitLab CI or Jenkins, and reads the variables that it sets by default. */
export function detectProvenance(env: Host['env']): Provenance {
  if (env.GITHUB_ACTIONS) return omitEmptyFields(readGitHubProvenance(env))
  if (env.GITLAB_CI) {
    const { CI_PROJECT_PATH: repository, CI_COMMIT_SHA: commit, CI_JOB_URL: runUrl } = env
    return omitEmptyFields({ repository, commit, runUrl, actor: env.GITLAB_USER_LOGIN })
  }
  if (env.JENKINS_URL) {
    const repository = env.GIT_URL && parseRepositoryPath(env.GIT_URL)
    return omitEmptyFields({ repository, commit: env.GIT_COMMIT, runUrl: env.BUILD_URL })
  }
  return {}
}

function omitEmptyFields(provenance: Provenance): Provenance {
  return Object.fromEntries(Object.entries(provenance).filter(([, value]) => value))
}

/** Returns only the path of a Git remote, such as `acme/shop`. The rest of the URL may contain a password. */
function parseRepositoryPath(remoteUrl: string): string {
  return remoteUrl
    .replace(/^.*@/, '')
    .replace(/^(\w+:\/\/)?[^/:]*(:\d+(?=\/))?[/:]/, '')
    .replace(/(\.git)?\/?([?#].*)?$/, '')
}
