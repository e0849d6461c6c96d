// Checks this repository's workflows and the documented workflows with actionlint and act.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@jest/globals'
import { dump, load } from 'js-yaml'
import { globSync } from 'tinyglobby'
import {
  copyProject,
  deployment,
  examplesIn,
  findExample,
  PROJECT_ROOT,
  runOffline,
  runTool,
  scenario,
  type TestContext,
  virtualDeployment,
} from './support/index.js'

const ACTION = 'OWNER/kube-rollout@v1'

/** The workflows on a documentation page. A bare list of steps is wrapped in a workflow. */
function workflowsIn(page: string): string[] {
  return examplesIn(page).flatMap(({ language, text }) => {
    const isListOfChecks = /^[- ] (http|prometheus|forward):/m.test(text)
    if (language !== 'yaml' || isListOfChecks) return []
    if (/^jobs:/m.test(text)) return text
    if (!/^- (uses|run|name):/m.test(text)) return []
    return dump({
      on: 'push',
      jobs: { example: { 'runs-on': 'ubuntu-latest', steps: load(text) } },
    })
  })
}

/** Refers to the action by a local path, so that actionlint checks it against action.yml. */
async function runActionlint(t: TestContext, workflows: Record<string, string>): Promise<string> {
  await runTool('git', ['init', '--quiet', copyProject(t.workspace)])
  for (const [name, text] of Object.entries(workflows)) {
    t.write(`.github/workflows/${name}`, text.replaceAll(ACTION, './'))
  }
  return runTool('actionlint', ['-no-color'], { cwd: t.workspace }).catch(String)
}

scenario(
  'every workflow of the repository and its documentation passes actionlint',
  async (t) => {
    const folder = join(PROJECT_ROOT, '.github/workflows')
    const repositoryWorkflows = readdirSync(folder).map((name) => [
      name,
      readFileSync(join(folder, name), 'utf8'),
    ])
    const documentedWorkflows = globSync(['README.md', 'docs/**/*.md'], {
      cwd: PROJECT_ROOT,
    }).flatMap((page) =>
      workflowsIn(page).map((text, index) => [`${page.replaceAll('/', '-')}-${index}.yml`, text]),
    )
    expect(documentedWorkflows.length).toBeGreaterThanOrEqual(10)

    expect(
      await runActionlint(t, Object.fromEntries([...repositoryWorkflows, ...documentedWorkflows])),
    ).toBe('')
  },
  { needs: 'actionlint' },
)

scenario(
  'actionlint detects a misspelt input or output',
  async (t) => {
    const recipe = findExample('docs/recipes.md', 'Deploy on merge')
    const misspelt = recipe.replace('prune:', 'prunes:').replace('outputs.url', 'outputs.link')

    expect(await runActionlint(t, { 'deploy.yml': misspelt })).toMatch(
      /"link" is not[^]*"prunes" is not/,
    )
  },
  { needs: 'actionlint' },
)

scenario(
  "under act, a second job reads a failed deploy's outputs",
  async (t) => {
    await t.given(virtualDeployment())
    t.write('k8s/web.yaml', deployment({ image: 'lab.test/app:missing' }))
    const recipe = findExample('docs/recipes.md', "Read a failed deploy's outputs", t.namespace)
    t.write('.github/workflows/deploy.yml', recipe)
    const kubeconfig = btoa(readFileSync(t.lab.kubeconfig, 'utf8'))

    const log = await runOffline(t, [
      ...['act', 'push', '--platform', 'ubuntu-latest=-self-hosted', '--no-cache-server'],
      ...['--container-daemon-socket', '-', '--secret', `KUBECONFIG=${kubeconfig}`],
      ...['--local-repository', `${ACTION}=${copyProject(t.folder())}`],
    ]).catch(String)

    expect(log).toMatch(/\/deploy *\] .*Job failed/)
    expect(log).toMatch(
      /\/tell *\] +\| Failed \(ImagePullFailed\), rollback Succeeded\. Deployment \S+web: .*k8s\/web\.yaml:\d+/,
    )
  },
  { needs: 'act' },
)

scenario('publishing a release moves the major tag forward, but never backward', async (t) => {
  const { jobs } = load(
    readFileSync(join(PROJECT_ROOT, '.github/workflows/release.yml'), 'utf8'),
  ) as {
    jobs: Record<string, { steps: { run?: string }[] }>
  }
  const script = jobs['major-tag']?.steps.find(({ run }) => run)?.run ?? ''
  const origin = t.folder()
  const env = { GIT_CONFIG_GLOBAL: t.write('.gitconfig', '[user]\nname=test\nemail=test@lab.test') }
  const bash = (text: string, TAG = '') =>
    runTool('bash', ['-ec', text], { cwd: t.workspace, env: { ...env, TAG } })
  await bash(`git init && git init --bare ${origin} && git remote add origin ${origin}`)
  const majorTagAfterRelease = async (tag: string) => {
    await bash(`git commit --allow-empty -m "$TAG" && git tag "$TAG"\n${script}`, tag)
    return bash(`git -C ${origin} log -1 --format=%s v1`)
  }

  expect(await majorTagAfterRelease('v1.9.0')).toBe('v1.9.0')
  expect(await majorTagAfterRelease('v1.10.0')).toBe('v1.10.0')
  expect(await majorTagAfterRelease('v1.9.1')).toBe('v1.10.0')
  expect(await majorTagAfterRelease('v2.0.0')).toBe('v1.10.0')
  await expect(majorTagAfterRelease('latest')).rejects.toThrow('::error::The tag')
})
