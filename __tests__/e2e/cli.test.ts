import { expect } from '@jest/globals'
import { example } from './documents.js'
import { namesOf, read, virtual } from './releases.js'
import { configMap, deployment, scenario, tool } from './support/index.js'

const UNSCHEDULABLE = deployment({ pod: 'nodeSelector: {a: b}' })

scenario('the verbs take a release through its life, in plain lines', async (t) => {
  const run = (line: string, stdin?: string) =>
    t.cli([...line.split(' '), '-n', t.namespace, '--release', 'shop'], { stdin })
  t.write('web.yaml', virtual())

  const first = await run('deploy -f web.yaml -', configMap({ v: '1' }))
  expect(first).toMatchObject({ code: 0, stderr: '' })
  expect(first.stdout).toMatch(
    new RegExp(`^Server https://127.0.0.1:${t.lab.port}, context lab, namespace ${t.namespace}\n`),
  )
  expect(first.stdout).not.toMatch(/\p{Cc}(?<!\n)|^::/mu)

  expect((await run('plan web.yaml --prune')).stdout).toContain('settings: would be pruned')
  const second = await run('deploy web.yaml --prune --json')
  expect(JSON.parse(second.stdout)).toMatchObject({ phase: 'Completed', revision: 2 })
  expect(await namesOf(t, 'configmaps')).toEqual([])

  expect((await run('restart web.yaml')).stdout).toContain('web: restarted')
  expect((await run('rollback')).stdout).toContain('Revision 1 is live.')
  expect((await read(t, 'configmaps/settings')).data).toEqual({ v: '1' })
})

scenario('the documented command opens the record', async (t) => {
  await t.given(configMap({}), { release: t.namespace })

  const line = example('docs/releases.md', "The record's format", t.namespace)
  const text = await tool('sh', ['-c', line], { env: { KUBECONFIG: t.lab.kubeconfig } })

  expect(JSON.parse(text)).toMatchObject({ version: 1, live: 1, members: [{ name: 'settings' }] })
})

scenario('it exits 1 for a failure, 70 for a timeout and 130 for an interruption', async (t) => {
  const start = (stdin: string, ...flags: string[]) =>
    t.startCli(['deploy', '-', '-n', t.namespace, '--json', ...flags], { stdin })
  const ending = async ({ done }: ReturnType<typeof start>) => {
    const { code, stdout } = await done
    return [code, JSON.parse(stdout).phase]
  }

  expect(await ending(start(virtual({ spec: 'replica: 1' })))).toEqual([1, 'Failed'])
  expect(await ending(start(UNSCHEDULABLE, '--progress-deadline=1s'))).toEqual([70, 'TimedOut'])

  const running = start(UNSCHEDULABLE)
  await t.until(() => running.log().includes('web: unchanged'))
  running.child.kill('SIGINT')
  expect(await ending(running)).toEqual([130, 'Cancelled'])
})

scenario('a deploy outlives the reader of its output', async (t) => {
  const running = t.startCli(['deploy', '-', '-n', t.namespace], { stdin: virtual() })
  running.child.stdout?.destroy()

  expect((await running.done).code).toBe(0)
  expect((await t.get('deployment/web')).status.readyReplicas).toBe(1)
})
