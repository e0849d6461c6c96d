// The command-line front end, run as a process.
import { expect } from '@jest/globals'
import {
  apiGet,
  configMap,
  deployment,
  findExample,
  liveNames,
  runTool,
  scenario,
  virtualDeployment,
} from './support/index.js'

const UNSCHEDULABLE_DEPLOYMENT = deployment({ pod: 'nodeSelector: {a: b}' })

scenario('deploy, plan, restart and rollback manage a release and print plain text', async (t) => {
  const run = (commandLine: string, stdin?: string) =>
    t.cli([...commandLine.split(' '), '-n', t.namespace, '--release', 'shop'], { stdin })
  t.write('web.yaml', virtualDeployment())

  const first = await run('deploy -f web.yaml -', configMap({ v: '1' }))
  expect(first).toMatchObject({ code: 0, stderr: '' })
  expect(first.stdout).toMatch(
    new RegExp(`^Server https://127.0.0.1:${t.lab.port}, context lab, namespace ${t.namespace}\n`),
  )
  expect(first.stdout).not.toMatch(/\p{Cc}(?<!\n)|^::/mu)

  expect((await run('plan web.yaml --prune')).stdout).toContain('settings: would be pruned')
  const second = await run('deploy web.yaml --prune --json')
  expect(JSON.parse(second.stdout)).toMatchObject({ phase: 'Completed', revision: 2 })
  expect(await liveNames(t, 'configmaps')).toEqual([])

  expect((await run('restart web.yaml')).stdout).toContain('web: restarted')
  expect((await run('rollback')).stdout).toContain('Revision 1 is live.')
  expect((await apiGet(t, 'configmaps/settings')).data).toEqual({ v: '1' })
})

scenario('the documented command decodes the release record', async (t) => {
  await t.given(configMap({}), { release: t.namespace })

  const commandLine = findExample('docs/formats.md', 'The release record', t.namespace)
  const text = await runTool('sh', ['-c', commandLine], { env: { KUBECONFIG: t.lab.kubeconfig } })

  expect(JSON.parse(text)).toMatchObject({ version: 1, live: 1, members: [{ name: 'settings' }] })
})

scenario('the CLI exits with 1 on failure, 70 on timeout and 130 on SIGINT', async (t) => {
  const start = (stdin: string, ...flags: string[]) =>
    t.startCli(['deploy', '-', '-n', t.namespace, '--json', ...flags], { stdin })
  const exitCodeAndPhase = async ({ done }: ReturnType<typeof start>) => {
    const { code, stdout } = await done
    return [code, JSON.parse(stdout).phase]
  }

  expect(await exitCodeAndPhase(start(virtualDeployment({ spec: 'replica: 1' })))).toEqual([
    1,
    'Failed',
  ])
  expect(await exitCodeAndPhase(start(UNSCHEDULABLE_DEPLOYMENT, '--progress-deadline=1s'))).toEqual(
    [70, 'TimedOut'],
  )

  const running = start(UNSCHEDULABLE_DEPLOYMENT)
  await t.until(() => running.log().includes('web: unchanged'))
  running.child.kill('SIGINT')
  expect(await exitCodeAndPhase(running)).toEqual([130, 'Cancelled'])
})

scenario('a deploy finishes even if its stdout is closed', async (t) => {
  const running = t.startCli(['deploy', '-', '-n', t.namespace], { stdin: virtualDeployment() })
  running.child.stdout?.destroy()

  expect((await running.done).code).toBe(0)
  expect((await t.get('deployment/web')).status.readyReplicas).toBe(1)
})
