import type { Provenance } from '../model/provenance.js'
import type { Host } from '../model/host.js'

export function provenanceOf({ env }: Host): Provenance {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: run } = env
  const runUrl = server && repository && run && `${server}/${repository}/actions/runs/${run}`
  return { repository, commit: env.GITHUB_SHA, runUrl }
}
