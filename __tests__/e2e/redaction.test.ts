import { readFileSync } from 'node:fs'
import { expect } from '@jest/globals'
import {
  type ActionRun,
  configMap,
  errorsByName,
  job,
  jsonDocument,
  resourcesOf,
  scenario,
  secret,
  shell,
  startFakeGitHub,
} from './support/index.js'

const KEY = Buffer.from(Array.from({ length: 90 }, (_, index) => (255 - 37 * index) & 0xff))
const PASSWORD = `LEAK'LEAK"LEAK\\LEAK;LEAK`
const COMMENT = { comment: 'always', token: 'token-of-the-workflow-run' }

const binarySecret = (data: Record<string, string>) =>
  jsonDocument({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keys' }, data })

/** The log has the annotations and the `add-mask` commands too. */
function everyOutputOf(run: ActionRun, comments: { body?: string }[]): string {
  expect(comments).toHaveLength(1)
  const files = ['report-file', 'log-file'].map((name) => readFileSync(run.outputs[name]))
  return [run.log, run.summary, JSON.stringify(run.outputs), comments[0].body, ...files].join('\n')
}

scenario('encoded Secret values that a pod prints appear in no output', async (t) => {
  const { server, env } = await startFakeGitHub(t, 'pull_request', { pull_request: { number: 5 } })
  const script = [
    'exec 2>&1',
    'base64 /keys/key | tee /dev/termination-log',
    'echo and; hexdump -C /keys/key | head -n 6',
    'password=$(sed -n s/^PASSWORD=//p /keys/env)',
    'set -x',
    'test "$password" = right',
  ].join('\n')
  const manifest =
    binarySecret({ key: KEY.toString('base64'), env: btoa(`A=1\nPASSWORD=${PASSWORD}\n`) }) +
    job({
      spec: 'backoffLimit: 0',
      pod: 'volumes: [{name: keys, secret: {secretName: keys}}]',
      container: `${shell(script)}\nvolumeMounts: [{name: keys, mountPath: /keys}]`,
    })

  const run = await t.deploy(manifest, COMMENT, { env })

  expect(errorsByName(run).migrate.evidence).toMatchObject({
    terminationMessage: '***',
    logs: [{ text: "***\nand\n***\n+ test '***' '=' right" }],
  })
  const shown = everyOutputOf(run, server.comments)
  expect(shown).not.toContain('LEAK')
  expect(shown).not.toContain(KEY.toString('base64').slice(0, 8))
  expect(run.log.match(/^::add-mask::.*/gm)).toEqual([
    `::add-mask::${COMMENT.token}`,
    `::add-mask::${t.lab.token}`,
  ])
})

scenario('a value that the container runtime quotes appears in no output', async (t) => {
  const { server, env } = await startFakeGitHub(t, 'pull_request', { pull_request: { number: 5 } })
  const container = `${shell('true')}\nenvFrom: [{secretRef: {name: keys}}]`
  const manifest =
    binarySecret({ PW: btoa(`${PASSWORD}\0LEAK`) }) + job({ spec: 'backoffLimit: 0', container })

  const run = await t.deploy(manifest, COMMENT, { env })

  expect(run.outputs['failure-message']).toContain('PW=***')
  expect(everyOutputOf(run, server.comments)).not.toContain('LEAK')
})

scenario("a plan redacts a Secret's values from other objects, in both front ends", async (t) => {
  const { server, env } = await startFakeGitHub(t, 'pull_request', { pull_request: { number: 5 } })
  const manifest =
    secret({ password: PASSWORD }) +
    configMap({ quoted: `#${PASSWORD}`, json: JSON.stringify({ a: PASSWORD }) })

  const run = await t.given(manifest, { ...COMMENT, mode: 'plan' }, { env })
  const args = ['plan', 'app.yaml', '--namespace', t.namespace]
  const [text, json] = await Promise.all([t.cli(args), t.cli([...args, '--json'])])

  expect(resourcesOf(run).find(({ name }) => name === 'settings')?.diff).toContain(
    `+  json: '{"a":"***"}'\n+  quoted: '#***'`,
  )
  for (const shown of [everyOutputOf(run, server.comments), text.log, json.log]) {
    expect(shown).toContain('#***')
    expect(shown).not.toContain('LEAK')
  }
})
