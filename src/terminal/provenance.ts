import type { Provenance } from '../model/provenance.js'
import type { Host } from '../model/host.js'

/** From the variables that GitHub Actions, GitLab CI and Jenkins set by themselves. */
export function provenanceOf(env: Host['env']): Provenance {
  if (env.GITHUB_ACTIONS) {
    const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: id } = env
    const runUrl = server && repository && id && `${server}/${repository}/actions/runs/${id}`
    return known({ repository, commit: env.GITHUB_SHA, runUrl })
  }
  if (env.GITLAB_CI) {
    const { CI_PROJECT_PATH: repository, CI_COMMIT_SHA: commit, CI_JOB_URL: runUrl } = env
    return known({ repository, commit, runUrl })
  }
  if (env.JENKINS_URL) {
    const repository = env.GIT_URL && repositoryOf(env.GIT_URL)
    return known({ repository, commit: env.GIT_COMMIT, runUrl: env.BUILD_URL })
  }
  return {}
}

function known(provenance: Provenance): Provenance {
  return Object.fromEntries(Object.entries(provenance).filter(([, value]) => value))
}

/** `acme/shop`. Only the path is kept, as the rest of a remote's address may hold a password. */
function repositoryOf(remote: string): string {
  return remote
    .replace(/^.*@/, '')
    .replace(/^(\w+:\/\/)?[^/:]*(:\d+(?=\/))?[/:]/, '')
    .replace(/(\.git)?\/?([?#].*)?$/, '')
}
