import { GitHubServer } from '../../github/github-server.js'
import type { TestContext } from './test-context.js'

/** Starts a fake GitHub API. Returns it with the variables of a workflow run for this event. */
export async function startFakeGitHub(t: TestContext, eventName: string, payload: object) {
  const server = await new GitHubServer().start()
  t.defer(() => server.stop())
  const env = {
    GITHUB_API_URL: server.url,
    GITHUB_REPOSITORY: 'acme/shop',
    GITHUB_SHA: 'abc',
    GITHUB_EVENT_NAME: eventName,
    GITHUB_EVENT_PATH: t.write(`${eventName}.json`, JSON.stringify(payload)),
  }
  return { server, env }
}
