// Runs the installation commands from docs/command.md.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@jest/globals'
import {
  copyProject,
  examplesIn,
  PROJECT_ROOT,
  runOffline,
  runTool,
  scenario,
  type TestContext,
  virtualDeployment,
} from './support/index.js'

const { version } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8'))
const [installFromGit = '', installFromPack = ''] = examplesIn('docs/command.md')
  .filter(({ heading }) => heading === 'Installing')
  .map(({ text }) => text)

/** Installs with no network and an empty npm cache, to prove that no download or build is needed. */
async function expectInstallAndDeploy(t: TestContext, script: string, cwd: string) {
  const prefix = t.folder()
  const settings = [`npm_config_prefix=${prefix}`, 'npm_config_offline=true']
  await runOffline(t, ['env', ...settings, 'sh', '-ec', script], cwd)
  const command = join(prefix, 'bin/kube-rollout')
  const args = ['deploy', t.write('web.yaml', virtualDeployment()), '-n', t.namespace]

  expect(await runTool(command, ['--version'])).toBe(version)
  expect(await runOffline(t, [command, ...args, '--kubeconfig', t.lab.kubeconfig])).toContain(
    'Completed',
  )
  expect((await t.get('deployment/web')).status.readyReplicas).toBe(1)
}

scenario('the CLI deploys when installed from npm pack', async (t) => {
  await expectInstallAndDeploy(t, installFromPack, copyProject(t.folder()))
})

scenario('the CLI deploys when installed from a git URL', async (t) => {
  const cwd = copyProject(t.folder())
  const commit = 'git -c user.name=test -c user.email=test@lab.test commit -m all'
  await runOffline(t, ['sh', '-c', `git init && git add . && ${commit} && git tag v1`], cwd)

  const script = installFromGit.replace(
    'https://github.com/OWNER/kube-rollout.git',
    `file://${cwd}`,
  )
  await expectInstallAndDeploy(t, script, t.workspace)
})
