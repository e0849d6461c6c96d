import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { codeBlock, escapeInline } from '../../src/report/markdown/syntax.js'
import { renderComment, renderJobSummary } from '../../src/report/markdown/summary.js'
import { outageRun, planRun, ref, rolledBackRun, Run, shortenPath, web, worker } from './runs.js'

const readSample = (name: string) =>
  readFileSync(new URL(`samples/${name}`, import.meta.url), 'utf8').trimEnd()

test('the summary of a rolled-back failure matches the sample', async () => {
  expect(renderJobSummary((await rolledBackRun()).report, shortenPath)).toBe(
    readSample('rolled-back.txt'),
  )
})

test('the summary of a plan matches the sample', () => {
  expect(renderJobSummary(planRun().report, shortenPath)).toBe(readSample('plan.txt'))
})

test('the summary of a success shows the images, the URL, and then what changed', () => {
  const run = new Run().setAction(worker, 'Unchanged').setState(worker, 'Ready')
  const images = [
    { from: 'web:1', to: 'web:2' },
    { from: 'proxy:1', to: 'proxy:1' },
    { to: 'init:1' },
  ]
  run.reporter.emit({ type: 'applied', object: web, action: 'Configured', images })
  run.setState(web, 'Ready', '1 of 1 ready')
  run.reporter.emit({ type: 'url', note: { message: 'url' }, url: 'https://shop.test' })
  expect(renderJobSummary(run.report, shortenPath).split('\n\n').slice(0, 7)).toEqual([
    '## ✅ Completed in 0ms',
    '- `Deployment/web`: `web:1` → `web:2`\n- `Deployment/web`: `init:1` (new)',
    '2 objects: 1 configured, 1 unchanged.',
    '<https://shop.test>',
    '### Objects',
    expect.stringMatching(
      /\n\| Deployment `shop\/web` \| ✅.Ready \| Configured \| 1 of 1 ready \|$/,
    ),
    '<details><summary>1 object unchanged</summary>',
  ])
})

test.each([renderJobSummary, renderComment])(
  '%p starts with an outage and its remedy',
  (render) => {
    expect(render(outageRun().report, shortenPath).split('\n\n').slice(0, 3)).toEqual([
      '## 🚨 TimedOut (1 error) after 0ms: no pods are available',
      '> [!CAUTION]\n> No pods are available in Deployment `shop/web`.<br>Next: to roll back, use `mode: rollback`.',
      '### Deployment `shop/web`: no progress for 10m',
    ])
  },
)

test('a warning that became an error is not repeated', () => {
  const run = new Run()
  run.reporter.warning({ object: web, message: 'keeps crashing' })
  const summary = renderJobSummary(run.fail(web).report, shortenPath)
  expect(summary).toContain('### Warnings\n\n1 warning later became an error above.')
})

test('a comment includes the root cause but no container logs', async () => {
  const comment = renderComment((await rolledBackRun()).report, shortenPath)
  expect(comment).toContain('exited with code 3')
  expect(comment).not.toContain('no-42-database')
})

test.each(['deploy', 'plan'] as const)(
  'a %s with a thousand long errors stays within the size limits',
  (mode) => {
    const run = new Run(mode)
    const text = `${'語'.repeat(200)}\n`.repeat(20)
    const evidence = { events: [], logs: [{ pod: 'web', container: 'app', previous: false, text }] }
    for (let index = 0; index < 1000; index++) {
      const object = ref('Deployment', `web-${index}`)
      run
        .setAction(object, index % 2 ? 'Created' : 'Configured', { diff: text })
        .fail(object, { detail: text, evidence })
      run
        .setAction(ref('Service', `web-${index}`), 'Unchanged')
        .setState(ref('Service', `web-${index}`), 'Ready')
      run.reporter.warning({ object, message: text })
      run.reporter.notice({ object, message: text })
    }
    const note = { reason: 'CrashLoop', message: text, detail: text } as const
    run.reporter.emit({ type: 'rollback-failed', note, restored: [], seconds: 1 })
    const { report } = run
    const summary = renderJobSummary(report, shortenPath)
    expect(Buffer.byteLength(summary)).toBeLessThan(600_000)
    expect(summary).toMatch(/… and \d+ more errors/)
    expect(Buffer.byteLength(renderComment(report, shortenPath))).toBeLessThan(64_000)
  },
)

test.each([
  ['secret "keys" not found', 'secret "keys" not found'],
  ['no-42-database (after 4.2s)', 'no-42-database (after 4.2s)'],
  ['pull ghcr.io/acme/web:1, then', 'pull `ghcr.io/acme/web:1`, then'],
  ['use `mode: watch`.', 'use `mode: watch`.'],
  ['ask @team about #1', 'ask `@team` about `#1`'],
  ['1. first', '`1`. first'],
])('%j is escaped as %j', (text, markdown) => {
  expect(escapeInline(text)).toBe(markdown)
})

test('the fence of a code block is longer than any fence in its content', () => {
  expect(codeBlock(['````'])).toBe('`````text\n````\n`````')
})
